package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What why says at limits on users and on running jobs, and while other jobs are about to be stopped. */
class WhyLimitsTest {
    private static final String ONE_JOB_EACH = policy("perUser: {maxRunningJobs: 1}");
    private static final String OTHER_QUEUE =
            "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: other}, spec: {}}\n";

    /** It has 10 s left when the snapshot is taken. */
    private static final String SHORT =
            OTHER_QUEUE + job("a0", 1, "annotations: {merapi.io/active-deadline: 70s},", "queue: other,");

    private static String policy(String spec) {
        return "---\n{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: default}, spec: {%s}}\n"
                .formatted(spec);
    }

    private static String lasting(String name, int pods, String time) {
        return job(name, pods, "", "runningEstimate: " + time + ",");
    }

    private static String why(String name, String cluster) {
        return why(name, cluster, "");
    }

    private static String why(String name, String cluster, String addedLater) {
        byte[] snapshot = ("---\n" + TimeLimitsTest.snapshotOf(cluster, Duration.ofMinutes(1)) + "\n" + addedLater)
                .getBytes(UTF_8);
        CliRun run = CliRun.of("kubectl-merapi", snapshot, "why", name, "--snapshot=-", "--search-for=5m");
        assertThat(run.err()).isEmpty();
        return run.out();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        perUser: {maxRunningJobs: 2}    |   | user ".*" that count against the limit on running jobs:\\s.* PODS
        perUser: {capability: {cpu: 2}} |   | user ".*" that count against the limit on cpu:\\s.* AMOUNT
        perUser: {maxRunningJobs: 9}    | 2 | queue "default" that count against the limit on running jobs:\\s.* PODS
        """)
    void aJobAtALimitStartsWhenItsTurnComes(String perUser, String queueJobs, String heading) {
        String queue = queueJobs == null ? "" : """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, spec: {},
                 metadata: {name: default, annotations: {merapi.io/max-running-jobs: '%s'}}}
                """.formatted(queueJobs);
        String cluster = node("one", 8)
                + queue
                + policy(perUser + ", runTime: {default: 4h}")
                + lasting("a1", 1, "1h")
                + job("a2", 1, "", "")
                + lasting("a3", 1, "2h")
                + job("a4", 1, "", "");

        assertThat(why("a3", cluster))
                .contains("Estimated start: 2026-01-01T01:00:")
                .containsPattern("Jobs of " + heading)
                .doesNotContain("Who holds");
        assertThat(why("a4", cluster)).contains("Estimated start: 2026-01-01T03:00:");
    }

    @Test
    void aLargeJobWaitsUntilEnoughOfItsUsersJobsHaveEnded() {
        String cluster = node("one", 8)
                + policy("perUser: {capability: {cpu: 2}}")
                + lasting("a1", 1, "1h")
                + lasting("a2", 1, "2h")
                + job("a3", 2, "", "");

        assertThat(why("a3", cluster)).contains("Estimated start: 2026-01-01T02:00:");
    }

    @Test
    void missingEstimatesAreNamedOnlyIfTheyAreTheCause() {
        String jobs = job("a1", 1, "", "") + job("a2", 1, "", "");
        String quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: 1}}}\n";

        assertThat(why("a2", node("one", 8) + ONE_JOB_EACH + jobs)).contains("not known; that takes a runningEstimate");
        assertThat(why("a2", node("one", 1) + jobs)).contains("not known; that takes a runningEstimate");
        assertThat(why("a2", node("one", 8) + quota + jobs))
                .contains("Estimated start: not known")
                .doesNotContain("runningEstimate");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRemedyIsNotBlamedForAnotherJobsTimeLimit(boolean underPolicy) {
        String limit = underPolicy ? policy("runTime: {default: 4h}").replace("name: default", "name: other") : "";

        assertThat(why(
                        "a2",
                        node("one", 8) + ONE_JOB_EACH + limit + SHORT + job("a1", 1, "", "") + job("a2", 1, "", "")))
                .contains("fits without vcjob/a1")
                .doesNotContain("evicts");
    }

    @Test
    void aRemedyIsNotBlamedForANodeReservation() {
        String window = """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: NodeReservation, metadata: {name: firmware, uid: r},
                 spec: {nodeSelector: {matchLabels: {kubernetes.io/hostname: large}}, start: '2026-01-01T00:01:10Z',
                        duration: 2h, evictRunning: true}}
                """;
        String cluster = node("large", 2)
                + node("small", 1)
                + OTHER_QUEUE
                + ONE_JOB_EACH
                + job("a0", 1, "", "queue: other,").replace("cpu: 1", "cpu: 2")
                + job("a1", 1, "", "")
                + job("a2", 1, "", "");

        assertThat(why("a2", cluster, window)).contains("fits without vcjob/a1").doesNotContain("evicts");
    }

    @Test
    void aRemedyIsNotBlamedForTheTimeLimitOfTheJobThatItStarts() {
        String brief = job("a2", 1, "annotations: {merapi.io/active-deadline: 5s},", "");

        assertThat(why("a2", node("one", 1) + job("a1", 1, "", "") + brief))
                .contains("fits without vcjob/a1")
                .doesNotContain("evicts");
    }

    @Test
    void aRemedyIsNotCreditedWithTheRoomThatAnotherJobLeaves() {
        assertThat(why("a2", node("one", 2) + SHORT + job("a1", 1, "", "") + job("a2", 2, "", "")))
                .contains("fits with 1 more node")
                .doesNotContain("fits without vcjob/a1\n", "minAvailable 1", "evicts");
    }

    @Test
    void aJobThatNeedsThatRoomIsNotSaidToStartNow() {
        assertThat(why("a1", node("one", 1) + SHORT + job("a1", 1, "", "queue: other,")))
                .contains("it can start in a few seconds, when jobs in its way are stopped");
    }
}
