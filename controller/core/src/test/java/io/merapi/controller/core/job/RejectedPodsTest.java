package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RejectedPodsTest {
    private static final String POD = "j-w-0";
    private static final String RESTARTS = "maxRetry: 2, " + on("PodFailed", "RestartJob");

    private static World reject(World world, String reason, String message) {
        return world.editPod(
                POD,
                "{spec: {nodeName: 'n'}, status: {phase: 'Failed', reason: '%s', message: '%s'}}"
                        .formatted(reason, message));
    }

    /** Each pod is rejected within a second of its creation. */
    private static World rejectFor(int seconds, World world) {
        for (int second = 0; second < seconds; second++) {
            if (world.pods.containsKey(POD) && !world.pods.get(POD).has("status")) {
                reject(world, "OutOfcpu", "");
            }
            world.pass(1);
        }
        return world;
    }

    @Test
    void thePodsOfAnotherSchedulerAreReplacedWithABackoffThatNamesTheNode() {
        World world = rejectFor(
                200, job(RESTARTS + ", schedulerName: 'other'", task("w", 1)).settle());

        assertThat(world.creations()).hasSizeBetween(6, 9);
        assertThat(world.state()).isEqualTo("Pending RejectedByNode");
        assertThat(world.message()).contains(POD, "node \"n\" (OutOfcpu)");

        assertThat(world.pass(300).startPods().status())
                .extracting(JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 0);
        int created = world.creations().size();
        assertThat(reject(world.delete(POD).settle(), "OutOfcpu", "").pass(1).creations())
                .as("once a pod has run")
                .hasSize(created + 2);
    }

    @Test
    void ourSchedulerBacksOffByItself() {
        World world = rejectFor(20, job(RESTARTS, task("w", 1)).settle());

        assertThat(world.creations()).hasSize(21);
        assertThat(world.status().retryCount()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TopologyAffinityError    | Resources cannot be allocated with Topology locality
            UnexpectedAdmissionError | Allocate failed due to [memorymanager] preferred hint violates NUMA node allocation
            """)
    void aPodThatNoNodeCanAlignSpendsRetriesInTheEnd(String reason, String message) {
        World world = job(RESTARTS, task("w", 1)).settle();
        for (int rejections = 1; rejections < 10; rejections++) {
            reject(world, reason, message).restartController().settle();
            // A rejection of another kind neither counts nor starts the count again.
            reject(world, "OutOfcpu", "").settle();
        }
        assertThat(world.status().retryCount()).isZero();

        assertThat(reject(world, reason, message).settle().status().retryCount())
                .isOne();
        assertThat(reject(world, reason, message).settle().state()).isEqualTo("Failed MaxRetryReached");
    }

    @Test
    void thoseRejectionsAreForgottenOnceAPodHasRun() {
        World world = reject(job("", task("w", 1)).settle(), "TopologyAffinityError", "")
                .startPods();
        assertThat(world.pods.get(POD).at("/metadata/annotations").has(Keys.NUMA_REJECTIONS))
                .isTrue();

        assertThat(world.delete(POD)
                        .settle()
                        .pods
                        .get(POD)
                        .at("/metadata/annotations")
                        .has(Keys.NUMA_REJECTIONS))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SysctlForbidden",
                "AppArmor",
                "PodOSNotSupported",
                "PodOSSelectorNodeLabelDoesNotMatch",
                "SupplementalGroupsPolicyNotSupported",
                "PodLevelResourcesNotSupported"
            })
    void aRejectionForThePodsOwnSpecSpendsARetryEachTime(String reason) {
        World world = reject(job(RESTARTS, task("w", 2)).settle(), reason, "").settle();

        assertThat(world.status().retryCount()).isOne();
        assertThat(reject(world, reason, "").settle().state()).isEqualTo("Failed MaxRetryReached");
    }
}
