package io.merapi.api.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryFormatTest {
    private static final Instant START = Instant.parse("2026-03-01T10:00:00Z");
    private static final Cause PREEMPTED =
            Cause.of(CauseKind.PREEMPTED, "preempted by vcjob/urgent in ml, which has a higher priority");
    private static final Cause OUT_OF_MEMORY = new Cause(
            CauseKind.FAILED,
            new StoppedPod("train-0", "n1", true, "main", 137, "OOMKilled"),
            "the policy for that is RestartJob");

    private static final JobHistory HISTORY = JobHistory.EMPTY
            .started(START)
            .ended(START.plusSeconds(33), PREEMPTED)
            .started(START.plusSeconds(60))
            .ended(START.plusSeconds(180), OUT_OF_MEMORY)
            .started(START.plusSeconds(200))
            .with(new PodEvent(
                    START.plusSeconds(210), new Cause(CauseKind.EVICTED, StoppedPod.of("train-3", "n2"), "drain"), 2));

    @Test
    void theStoredFormatReadsAsSentences() {
        String stored = """
                run-0001: 2026-03-01T10:00:00Z to 2026-03-01T10:00:33Z (33s) Preempted: preempted by vcjob/urgent in ml, \
                which has a higher priority
                run-0002: 2026-03-01T10:01:00Z to 2026-03-01T10:03:00Z (2m0s) Failed: pod train-0 on node n1 failed \
                with exit code 137 in container main (OOMKilled); the policy for that is RestartJob
                run-0003: 2026-03-01T10:03:20Z to now
                pod-0001: 2026-03-01T10:03:30Z Evicted: pod train-3 on node n2: drain (and 2 more pods)""";

        assertThat(HistoryFormat.toAnnotation(HISTORY)).isEqualTo(stored);
        assertThat(HistoryFormat.fromAnnotation(stored)).isEqualTo(HISTORY);
        assertThat(PREEMPTED.preemptor()).isEqualTo("vcjob/urgent in ml");
    }

    @Test
    void aVcjobKeepsItBesideItsOtherEntries() {
        var entries = new HashMap<>(Map.of("plugin-svc", "svc", "merapi.io/history.run-0009", "outdated"));

        HistoryFormat.writeTo(entries, HISTORY);

        assertThat(entries).hasSize(5).containsKeys("plugin-svc", "merapi.io/history.run-0001");
        assertThat(HistoryFormat.fromControlledResources(entries)).isEqualTo(HISTORY);
    }

    @Test
    void itsSizeIsBoundedAndTheDroppedRunsStillCount() {
        String huge = "x: (\n\u001b".repeat(100_000);
        var cause = new Cause(CauseKind.FAILED, new StoppedPod(huge, huge, true, huge, Integer.MIN_VALUE, huge), huge);
        JobHistory history = JobHistory.EMPTY;
        for (int run = 0; run < 10_010; run++) {
            Instant start = START.plusSeconds(run * 10L);
            history = history.started(start).ended(start.plusSeconds(3), cause).with(new PodEvent(start, cause, 9999));
        }

        String stored = HistoryFormat.toAnnotation(history);

        assertThat(stored).hasSizeLessThan(40_000).hasLineCount(31).startsWith("run-0000: 9990 earlier runs (");
        assertThat(HistoryFormat.fromAnnotation(stored)).isEqualTo(history);
        assertThat(history.runningTime(START)).isEqualTo(Duration.ofSeconds(30_030));
        assertThat(history.droppedPodEvents()).isEqualTo(10_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{}",
                "run-0001: yesterday to now",
                "run-0001: 2026-03-01T09:00:00Z to never (1s) Failed",
                "run-0001: 2026-03-01T09:00:00Z to now",
                "run-0001: 2026-03-01T09:00:00Z to 2026-03-01T11:00:00Z (2h) Failed",
                "run-99999999999: 2026-03-01T09:00:00Z to now",
                "run-0000: many earlier runs (1h)",
                "pod-0001: Failed"
            })
    void aDamagedLineIsLeftOut(String line) {
        assertThat(HistoryFormat.fromAnnotation(line + "\nrun-0002: 2026-03-01T10:00:00Z to now"))
                .isEqualTo(JobHistory.EMPTY.started(START));
    }

    @Test
    void runsNeverOverlapWhateverTheClocksSay() {
        JobHistory history = JobHistory.EMPTY
                .started(START)
                .ended(START.minusSeconds(5), PREEMPTED)
                .started(START.minusSeconds(9));

        assertThat(history.runs()).containsExactly(new Run(START, START, PREEMPTED), new Run(START, null, null));
    }
}
