package io.merapi.controller.core.autogroup;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.api.pod.PartialPod;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The minMember of a batch/v1 Job's PodGroup, which falls as the Job's pods succeed. */
class BatchJobMinMemberTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            completions: 3 | ~~                                 | 0 | 3
            completions: 2 | ~~                                 | 0 | 3
            completions: 3 | failed: 2                          | 0 | 3
            completions: 3 | succeeded: 1                       | 1 | 3
            completions: 3 | succeeded: 1                       | 0 | 2
            completions: 3 | succeeded: 2                       | 1 | 2
            completions: 3 | succeeded: 3                       | 0 | 1
            completions: 3 | failedIndexes: '1'                 | 0 | 2
            completions: 5 | succeeded: 1, failedIndexes: '1-2' | 0 | 2
            completions: 8 | succeeded: 3                       | 0 | 3
            completions: 8 | succeeded: 6                       | 0 | 2
            completions: 8 | succeeded: 6                       | 6 | 3
            parallelism: 3 | succeeded: 1, active: 2            | 0 | 2
            parallelism: 3 | succeeded: 1, active: 1            | 1 | 2
            """)
    void aGangOfThreeDoesNotWaitForPodsThatWillNeverCome(String spec, String status, int existing, int minMember) {
        Job job = read(
                Job.class,
                "{metadata: {uid: 'j', annotations: {'scheduling.volcano.sh/group-min-member': '3'}}, spec: {%s}, status: {%s}}"
                        .formatted(spec, status));

        assertThat(WorkloadFacts.of(job, true).withSucceededPods(existing).minMember())
                .isEqualTo(minMember);
    }

    @Test
    void aSucceededPodCountsOnceAndUntilItsDeletionBegins() {
        var pods = new SucceededPodCounts(Set.of("volcano"));

        assertThat(pods.podChanged(pod("a", "Failed", ""))).isEmpty();
        assertThat(pods.podChanged(pod("b", "Succeeded", ""))).contains("j");
        assertThat(pods.podChanged(pod("b", "Succeeded", ""))).isEmpty();
        pods.podChanged(pod("c", "Succeeded", ""));
        assertThat(pods.of("j")).isEqualTo(2);

        assertThat(pods.podChanged(pod("b", "Succeeded", "deletionTimestamp: '2026-01-01T00:00:00Z',")))
                .contains("j");
        assertThat(pods.podDeleted("b")).isEmpty();
        assertThat(pods.podDeleted("c")).contains("j");
        assertThat(pods.of("j")).isZero();
    }

    private static PartialPod pod(String uid, String phase, String metadata) {
        return read(PartialPod.class, """
                {metadata: {%s uid: '%s', ownerReferences: [{apiVersion: 'batch/v1', kind: 'Job', uid: 'j', controller: true}]},
                 spec: {schedulerName: 'volcano'}, status: {phase: '%s'}}""".formatted(metadata, uid, phase));
    }
}
