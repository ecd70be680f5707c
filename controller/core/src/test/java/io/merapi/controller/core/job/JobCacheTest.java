package io.merapi.controller.core.job;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.JobSnapshot;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The cache of one job name must end up empty, or the controller would keep it for ever. */
class JobCacheTest {
    private static final String OWNED =
            "ownerReferences: [{apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'j', uid: 'u1', controller: true}]";

    @Test
    void nothingIsKeptOfAJobThatIsGone() {
        var cache = new JobCache();
        var podGroup = PodGroupStateFacts.of(
                read(PodGroup.class, "{metadata: {namespace: 'ns', name: 'j-u1', uid: 'g1', %s}}".formatted(OWNED)));
        Pod pod = read(Pod.class, """
                {metadata: {namespace: 'ns', name: 'j-w-0', uid: 'p1', annotations: {'volcano.sh/task-spec': 'w'}, %s},
                 spec: {}, status: {phase: 'Running'}}""".formatted(OWNED));
        Job job = read(Job.class, """
                {metadata: {namespace: 'ns', name: 'j', uid: 'u1', resourceVersion: '1'},
                 spec: {tasks: [{name: 'w', replicas: 1, template: {spec: {containers: [{name: 'c'}]}}}]}}""");
        var cluster = new JobSnapshot.ClusterLookups(
                Map.of(), Map.of(), Map.of(), Set.of(), _ -> NodeReachability.REACHABLE, _ -> false, Set.of("volcano"));
        cache.groupChanged(podGroup);
        cache.podChanged(JobPodFacts.of(PartialPod.of(pod)).orElseThrow());
        cache.plan(job, cluster, Instant.EPOCH);
        assertThat(cache.jobUid()).contains("u1");

        cache.jobDeleted("u1");
        cache.podDeleted("j-w-0");
        cache.groupDeleted(podGroup);

        assertThat(cache.isEmpty()).isTrue();
    }
}
