package io.merapi.controller.core.job.pod;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The replacement of pods that a kubelet rejects, and which rejections spend a retry. */
class KubeletRejectedPodsTest {
    private static final String POD = "j-w-0";
    private static final String RESTARTS = "maxRetry: 2, " + policy("PodFailed", "RestartJob");

    private static JobFixture reject(JobFixture job, String reason, String message) {
        return job.editPod(
                POD,
                "{spec: {nodeName: 'n'}, status: {phase: 'Failed', reason: '%s', message: '%s'}}"
                        .formatted(reason, message));
    }

    /** Each pod is rejected within a second of its creation. */
    private static JobFixture rejectFor(int seconds, JobFixture job) {
        for (int second = 0; second < seconds; second++) {
            if (job.isNew(POD)) {
                reject(job, "OutOfcpu", "");
            }
            job.advanceSeconds(1);
        }
        return job;
    }

    @Test
    void thePodsOfAnotherSchedulerAreReplacedWithABackoffThatNamesTheNode() {
        JobFixture job = rejectFor(
                200, job(RESTARTS + ", schedulerName: 'other'", task("w", 1)).runUntilIdle());

        assertThat(job.createdPods()).hasSizeBetween(6, 9);
        assertThat(job.state()).isEqualTo("Pending RejectedByNode");
        assertThat(job.message()).contains(POD, "node \"n\" (OutOfcpu)");

        assertThat(job.advanceSeconds(300).startPods().status())
                .extracting(JobStatus::running, JobStatus::retryCount)
                .containsExactly(1, 0);
        int created = job.createdPods().size();
        assertThat(reject(job.delete(POD).runUntilIdle(), "OutOfcpu", "")
                        .advanceSeconds(1)
                        .createdPods())
                .as("once a pod has run")
                .hasSize(created + 2);
    }

    @Test
    void ourSchedulerBacksOffByItself() {
        JobFixture job = rejectFor(20, job(RESTARTS, task("w", 1)).runUntilIdle());

        assertThat(job.createdPods()).hasSize(21);
        assertThat(job.status().retryCount()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TopologyAffinityError    | Resources cannot be allocated with Topology locality
            UnexpectedAdmissionError | Allocate failed due to [memorymanager] preferred hint violates NUMA node allocation
            """)
    void aPodThatNoNodeCanAlignSpendsRetriesInTheEnd(String reason, String message) {
        JobFixture job = job(RESTARTS, task("w", 1)).runUntilIdle();
        for (int rejections = 1; rejections < 10; rejections++) {
            reject(job, reason, message).restartController().runUntilIdle();
            // A rejection of another kind neither counts nor starts the count again.
            reject(job, "OutOfcpu", "").runUntilIdle();
        }
        assertThat(job.status().retryCount()).isZero();

        assertThat(reject(job, reason, message).runUntilIdle().status().retryCount())
                .isOne();
        assertThat(reject(job, reason, message).runUntilIdle().state()).isEqualTo("Failed MaxRetryReached");
    }

    @Test
    void thoseRejectionsAreForgottenOnceAPodHasRun() {
        JobFixture job = reject(job("", task("w", 1)).runUntilIdle(), "TopologyAffinityError", "")
                .startPods();
        assertThat(job.pods().get(POD).at("/metadata/annotations").has(Keys.NUMA_REJECTIONS))
                .isTrue();

        assertThat(job.delete(POD)
                        .runUntilIdle()
                        .pods()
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
        JobFixture job =
                reject(job(RESTARTS, task("w", 2)).runUntilIdle(), reason, "").runUntilIdle();

        assertThat(job.status().retryCount()).isOne();
        assertThat(reject(job, reason, "").runUntilIdle().state()).isEqualTo("Failed MaxRetryReached");
    }
}
