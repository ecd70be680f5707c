package io.merapi.scheduler.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.slf4j.event.EventRecordingLogger;
import org.slf4j.event.Level;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.SubstituteLogger;

class EffectLogTest {
    private static final ObjectRef TRAIN = new ObjectRef("ml", "train", "uid-train");

    private final ArrayDeque<SubstituteLoggingEvent> events = new ArrayDeque<>();
    private final EffectLog log =
            new EffectLog(new EventRecordingLogger(new SubstituteLogger("test", events, false), events));

    @Test
    void aJobGetsOneLineForEachStepOfItsLife() {
        log.observe(List.of(group("Pending")));

        log.log(List.of(status(PodGroupPhase.INQUEUE)));
        log.log(List.of(bind(0, "n1"), bind(1, "n1"), bind(2, "n2"), status(PodGroupPhase.RUNNING)));
        log.log(List.of(new Effect.Evict(
                List.of(pod(0), pod(1), pod(2)), TRAIN.key(), TRAIN, "preempted by ml/urgent", "ml/urgent")));

        assertThat(lines(Level.INFO))
                .containsExactly(
                        "PodGroup ml/train: enqueued in queue research",
                        "PodGroup ml/train: phase is Inqueue",
                        "PodGroup ml/train: binding 3 pods to n1, n2",
                        "PodGroup ml/train: phase is Running",
                        "PodGroup ml/train: evicting 3 pods: preempted by ml/urgent");
    }

    @Test
    void aGroupThatStartsInOnePlanIsEnqueuedBeforeItIsBound() {
        log.observe(List.of(group("")));

        log.log(List.of(bind(0, "n1"), status(PodGroupPhase.RUNNING)));

        assertThat(lines(Level.INFO))
                .containsExactly(
                        "PodGroup ml/train: enqueued in queue research",
                        "PodGroup ml/train: binding pod train-0 to n1",
                        "PodGroup ml/train: phase is Running");
    }

    @Test
    void aPhaseThatAGroupHadBeforeARestartIsNotLoggedAgain() {
        log.observe(List.of(group("Running")));

        log.log(List.of(status(PodGroupPhase.RUNNING)));

        assertThat(lines(Level.INFO)).isEmpty();
    }

    @Test
    void aLaggingWatchDoesNotRepeatAPhase() {
        log.observe(List.of(group("Pending")));
        log.log(List.of(status(PodGroupPhase.INQUEUE)));
        events.clear();

        log.observe(List.of(group("Pending")));
        log.log(List.of(status(PodGroupPhase.INQUEUE)));

        assertThat(lines(Level.INFO)).isEmpty();
    }

    @Test
    void aLargeGangGetsOneShortLine() {
        log.log(IntStream.range(0, 1000)
                .mapToObj(index -> bind(index, "n" + index))
                .toList());

        assertThat(lines(Level.INFO))
                .containsExactly("PodGroup ml/train: binding 1000 pods to n0, n1, n2, n3, n4, n5, n6, n7 and 992 more");
    }

    @Test
    void eachEffectGetsALineAtDebug() {
        log.log(List.of(bind(0, "n1"), new Effect.RecordPodGroupWarning(TRAIN, "Slow", "it waits")));

        assertThat(lines(Level.DEBUG))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("Pod ml/train-0: Bind[")
                                .contains("node=n1"),
                        line -> assertThat(line).startsWith("PodGroup ml/train: RecordPodGroupWarning["));
    }

    @Test
    void aUsersTextCannotForgeALine() {
        String forged = "x\r\nINFO PodGroup ml/other: phase is Completed";

        log.log(List.of(new Effect.Evict(List.of(pod(0)), "ml/" + forged, null, forged, null)));

        assertThat(lines(Level.INFO))
                .singleElement()
                .asString()
                .startsWith("Pod ml/train-0: evicting pod train-0: x")
                .doesNotContain("\r", "\n");
        assertThat(lines(Level.DEBUG)).singleElement().asString().doesNotContain("\r", "\n");
    }

    private List<String> lines(Level level) {
        return events.stream()
                .filter(event -> event.getLevel() == level)
                .map(event -> MessageFormatter.basicArrayFormat(event.getMessage(), event.getArgumentArray()))
                .toList();
    }

    private static Change group(String phase) {
        return PodGroupFacts.of(Json.MAPPER.convertValue(
                Map.of(
                        "metadata", Map.of("namespace", TRAIN.namespace(), "name", TRAIN.name(), "uid", TRAIN.uid()),
                        "spec", Map.of("queue", "research"),
                        "status", Map.of("phase", phase)),
                PodGroup.class));
    }

    private static ObjectRef pod(int index) {
        return new ObjectRef("ml", "train-" + index, "uid-" + index);
    }

    private static Effect bind(int index, String node) {
        return new Effect.Bind(
                pod(index), TRAIN.key(), node, "research", TRAIN.name(), "user-a", Instant.EPOCH, null, null);
    }

    private static Effect status(PodGroupPhase phase) {
        var status = new PodGroupStatusFacts(
                phase, 0, 0, 0, List.of(), null, null, null, GpuChoiceAnnotation.NONE, null, null, null);
        return new Effect.UpdatePodGroupStatus(TRAIN, TRAIN.key(), status, false, false, null);
    }
}
