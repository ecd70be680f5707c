package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What why shows of a job's history, from a snapshot that was taken at 11:00. The jobs were created at 10:00. */
class WhyHistoryTest {
    private static final String FAILURE = "pod p on node n1 failed with exit code 1 in container c";
    private static final String PREEMPTED = "preempted by vcjob/urgent in ml, which has a higher priority";

    private static String at(String time) {
        return "2026-03-01T" + time + "Z";
    }

    private static String run(String start, String end, String cause) {
        return at(start) + " to " + at(end) + " (1s) " + cause;
    }

    private static String group(String phase, String counts, String reason, String message, String... history) {
        return """
                ---
                apiVersion: scheduling.volcano.sh/v1beta1
                kind: PodGroup
                metadata: {name: g, uid: g, creationTimestamp: "%s", annotations: {merapi.io/history: "%s"}}
                spec: {minMember: 1}
                status: {phase: %s, %s conditions: [{type: %s, status: "True", reason: %s, message: "%s",
                  lastTransitionTime: "%s"}]}
                """.formatted(
                        at("10:00:00"),
                        String.join("\\n", history),
                        phase,
                        counts,
                        phase.equals("Inqueue") ? "Unschedulable" : "Scheduled",
                        reason,
                        message,
                        at("10:58:00"));
    }

    /** It was in each of the phases, and entered the last at 10:50. */
    private static String vcjob(String phases, String reason, String message, String run) {
        String[] each = phases.split(" ", -1);
        return CliRun.job("j", 1, "uid: j, creationTimestamp: \"%s\",".formatted(at("10:00:00")), "")
                + """
                status:
                  state: {phase: %s, reason: %s, message: "%s", lastTransitionTime: "%s"}
                  conditions: %s
                  controlledResources: {merapi.io/started-at: "%s", merapi.io/history.run-0001: "%s"}
                """.formatted(
                        each[each.length - 1],
                        reason,
                        message,
                        at("10:50:00"),
                        Stream.of(each).map(phase -> "{status: " + phase + "}").toList(),
                        at("10:10:00"),
                        run);
    }

    private static CliRun why(String name, String objects, String... flags) {
        String snapshot =
                "{apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: \"%s\", schedulerNames: [volcano], schedulerConf: \"actions: enqueue, allocate\"}\n"
                                .formatted(at("11:00:00"))
                        + objects;
        CliRun run = CliRun.of(
                "kubectl-merapi",
                snapshot.getBytes(UTF_8),
                Stream.concat(Stream.of("why", name, "--snapshot=-"), Stream.of(flags))
                        .toArray(String[]::new));
        assertThat(run.code()).as(run.err()).isZero();
        return run;
    }

    private static String failedGroup() {
        return group(
                "Completed",
                "failed: 1,",
                "GangPlaced",
                "placed",
                "run-0001: " + run("10:10:00", "10:10:33", "Failed: " + FAILURE));
    }

    @Test
    void aGroupWhosePodFailedHasFailed() throws IOException {
        assertThat(why("g", failedGroup()).out())
                .startsWith("podgroup/g is Failed: PodFailed\n  " + FAILURE)
                .containsPattern("1 +\\S+10:10:00Z +\\S+10:10:33Z +33s +Failed: " + FAILURE)
                .doesNotContain("Waiting for");

        JsonNode json = why("g", failedGroup(), "-o=json").json();
        assertThat(json.path("outcome").asText()).isEqualTo("Failed");
        assertThat(json.at("/cause/exitCode").asInt()).isEqualTo(1);
        assertThat(json.at("/runs/0/cause/node").asText()).isEqualTo("n1");
    }

    @Test
    void aPodTellsItsExitCode() {
        String pod = """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: p, uid: p, creationTimestamp: "%s",
                   annotations: {scheduling.k8s.io/group-name: g}},
                 spec: {nodeName: n1, schedulerName: volcano, containers: [{name: c, image: c}]},
                 status: {phase: Failed, containerStatuses: [{name: c, state: {terminated: {exitCode: 1}}}]}}
                """.formatted(at("10:00:00"));

        assertThat(why("pod/p", failedGroup() + pod).out()).startsWith("pod/p is Failed: PodFailed\n  " + FAILURE);
    }

    @Test
    void withoutAHistoryTheCountsGiveTheOutcome() {
        assertThat(why("g", group("Completed", "failed: 1,", "GangPlaced", "placed"))
                        .out())
                .startsWith("podgroup/g is Failed");
        assertThat(why("g", group("Completed", "failed: 1, succeeded: 1,", "GangPlaced", "placed"))
                        .out())
                .startsWith("podgroup/g is Completed");
    }

    @Test
    void aGroupWhoseOwnerGaveUpAfterAFailureHasFailed() {
        String failed = "run-0001: " + run("10:10:00", "10:10:33", "Failed: " + FAILURE);

        assertThat(why("g", group("Inqueue", "failed: 1,", "NotEnoughTasks", "few", failed))
                        .out())
                .startsWith("podgroup/g is Failed");
    }

    @Test
    void aBatchJobThatDeletedItsPodsEndedAsItSays() {
        String deleted = group(
                "Inqueue",
                "",
                "NotEnoughTasks",
                "few",
                "run-0001: " + run("10:10:00", "10:10:33", "Deleted: pod p on node n1: deleted before it ended"));
        UnaryOperator<String> whyWith = end -> why(
                        "g",
                        deleted.replace(
                                "annotations: {",
                                "annotations: {merapi.io/workload-end: \"%s %s\", ".formatted(at("10:10:35"), end)))
                .out();

        assertThat(whyWith.apply("Failed: at its limit"))
                .startsWith(
                        "podgroup/g is Failed: PodFailed\n  pod p on node n1: deleted before it ended; at its limit")
                .doesNotContain("Waiting for");
        assertThat(whyWith.apply("DeadlineExceeded: too long"))
                .startsWith("podgroup/g is Failed: DeadlineExceeded\n  too long");
        assertThat(whyWith.apply("Suspended: Job suspended"))
                .startsWith("podgroup/g is Aborted: Suspended")
                .doesNotContain("merapi resume");
        assertThat(whyWith.apply("?")).startsWith("podgroup/g is waiting");
    }

    @Test
    void aVictimInItsGracePeriodNamesItsPreemptor() throws IOException {
        String victim = group(
                "Inqueue",
                "",
                "BeingPreempted",
                "it is being " + PREEMPTED,
                "run-0001: " + run("10:10:00", "10:59:50", "Preempted: " + PREEMPTED));

        assertThat(why("g", victim).out())
                .startsWith("podgroup/g is stopping: BeingPreempted\n  it is being " + PREEMPTED);
        JsonNode json = why("g", victim, "-o=json").json();
        assertThat(json.path("evicting").asBoolean()).isTrue();
        assertThat(json.at("/runs/0/cause/preemptor").asText()).isEqualTo("vcjob/urgent in ml");
    }

    @Test
    void aVcjobWhoseRunAPreemptionHasEndedIsStopping() {
        String victim = vcjob(
                "Pending Running",
                "BeingPreempted",
                "it is being " + PREEMPTED,
                run("10:10:00", "10:59:50", "Preempted: " + PREEMPTED));

        assertThat(why("j", victim).out()).startsWith("vcjob/j is stopping: BeingPreempted");
    }

    @Test
    void theWaitCountsFromTheEndOfTheLastRun() {
        String waiting = group(
                "Inqueue",
                "",
                "NotEnoughTasks",
                "few",
                "run-0000: 6 earlier runs (1m)",
                "run-0007: " + run("10:10:00", "10:45:00", "Preempted: " + PREEMPTED));

        assertThat(why("g", waiting).out())
                .contains("Waiting for: 15m, since " + at("10:45:00"), "Runs, without the first 6:", PREEMPTED);
    }

    @Test
    void aResumedJobWaitsFromItsResumption() {
        String resumed = vcjob("Running Aborted Pending", "Submitted", "", run("10:10:00", "10:20:00", "Suspended"));

        assertThat(why("j", resumed).out()).contains("Waiting for: 10m, since " + at("10:50:00"));
    }

    @Test
    void aFailedVcjobTellsWhichPodFailedAndHowToRetry() throws IOException {
        String failed = vcjob(
                "Pending Running Failed",
                "PodFailed",
                "too few succeeded",
                run("10:10:00", "10:50:00", "Failed: " + FAILURE));

        assertThat(why("j", failed).out())
                .contains("vcjob/j is Failed", "too few succeeded", FAILURE, "kubectl merapi retry j -n default");
        assertThat(why("j", failed, "-o=json").json().at("/cause/pod").asText()).isEqualTo("p");
    }

    @Test
    void aJobThatIsCancelledWhileItWaitsDidNotEndByItsLastRunsCause() throws IOException {
        String cancelled = vcjob(
                "Running Pending Terminated",
                "Cancelled",
                "it was cancelled",
                run("10:10:00", "10:20:00", "Preempted: " + PREEMPTED));

        JsonNode json = why("j", cancelled, "-o=json").json();
        assertThat(json.at("/cause/kind").asText()).isEqualTo("Cancelled");
        assertThat(json.at("/runs/0/cause/kind").asText()).isEqualTo("Preempted");
    }
}
