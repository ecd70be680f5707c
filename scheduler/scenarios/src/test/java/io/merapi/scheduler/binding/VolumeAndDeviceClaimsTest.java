package io.merapi.scheduler.binding;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A gang is bound only once its PersistentVolumeClaims and ResourceClaims are ready. */
class VolumeAndDeviceClaimsTest {
    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(2, 2);

    @BeforeEach
    void storageClass() {
        cluster.apply(
                StorageClass.class,
                "{'metadata': {'name': 'late', 'uid': 'late'}, 'provisioner': 'example.com/disk', 'volumeBindingMode': 'WaitForFirstConsumer'}");
        cluster.add(job(
                "j",
                task("plain", 1),
                task("stateful", 1)
                        .withPodSpec("{'volumes': [{'name': 'v', 'persistentVolumeClaim': {'claimName': 'data'}}]}")));
    }

    private void claim(String annotations, String volume, String phase) {
        cluster.apply(PersistentVolumeClaim.class, """
                {'metadata': {'namespace': 'ns', 'name': 'data', 'uid': 'data', 'annotations': {%s}}, 'status': {'phase': '%s'},
                 'spec': {'storageClassName': 'late', 'volumeName': '%s', 'accessModes': ['ReadWriteOnce'], 'resources': {'requests': {'storage': '1Gi'}}}}""".formatted(annotations, phase, volume));
    }

    @Test
    void aMissingClaimIsNamedAndAsksForNoNodes() {
        cluster.assertSteadyState();
        assertThat(cluster.job("j").message()).contains("data");
        assertThat(cluster.podsOf("j")).hasSize(2).allMatch(pod -> pod.reason().equals("ClaimNotReady"));
    }

    @Test
    void noPodOfTheGangIsBoundBeforeItsVolumeIsAndOthersGoOn() {
        claim("", "", "Pending");
        assertThat(cluster.effectsOf(() ->
                        cluster.advanceSeconds(5).add(job("other", pods(2))).advanceSeconds(5)))
                .filteredOn(Effect.WriteClaim.class::isInstance)
                .hasSize(1);
        assertThat(cluster.runningPods("j")).isEmpty();
        assertThat(cluster.job("j").reason()).isEqualTo("WaitingForClaims");
        assertThat(cluster.runningPods("other")).hasSize(2);
        cluster.apply(
                PersistentVolume.class,
                "{'metadata': {'name': 'pv', 'uid': 'pv'}, 'spec': {'capacity': {'storage': '1Gi'}}}");
        claim("'pv.kubernetes.io/bind-completed': 'yes'", "pv", "Bound");
        cluster.assertSteadyState();
        assertThat(cluster.runningPods("j")).hasSize(2);
    }

    @Test
    void aVolumeThatNeverComesGivesTheCapacityUpWithAReason() {
        claim("", "", "Pending");
        cluster.advanceSeconds(1).add(job("other", pods(4))).advanceSeconds(599);
        assertThat(cluster.runningPods("other")).hasSize(4);
        assertThat(cluster.job("j").message()).contains("it waited 10m");
    }

    @Test
    void aPodThatIsAssignedAgainKeepsTheClaimWritesMadeForIt() {
        claim("", "", "Pending");
        var write = (Effect.WriteClaim) cluster.effectsOf(() -> cluster.advanceSeconds(1)).stream()
                .filter(Effect.WriteClaim.class::isInstance)
                .findFirst()
                .orElseThrow();
        claim(write.write().patch().at("/metadata/annotations").toString().replaceAll("[{}]", ""), "", "Pending");

        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(1)
                        .configure(SchedulerConfig.BUILT_IN)
                        .advanceSeconds(1)))
                .noneMatch(Effect.WriteClaim.class::isInstance);
        assertThat(cluster.effectsOf(() -> cluster.deleteJob("j").advanceSeconds(1)))
                .filteredOn(Effect.WriteClaim.class::isInstance)
                .hasSize(1);
    }

    @Test
    void theCapacityIsKeptWhileAClaimIsBeingMadeForItsPod() {
        cluster.advanceSeconds(1).add(job("other", pods(4).minAvailable(1))).advanceSeconds(2);
        claim("", "", "Pending");
        cluster.advanceSeconds(2);

        assertThat(cluster.job("j").reason()).isEqualTo("WaitingForClaims");
    }

    @Test
    void whatIsLeftOfASubGroupIsNotBound() {
        cluster.deleteJob("j");
        claim("", "", "Pending");
        cluster.add(job(
                                "k",
                                task("master", 1),
                                task("a", 1).minAvailable(0).label("part", "x"),
                                task("b", 1)
                                        .minAvailable(0)
                                        .label("part", "x")
                                        .withPodSpec(
                                                "{'volumes': [{'name': 'v', 'persistentVolumeClaim': {'claimName': 'data'}}]}"))
                        .podGroupSpec(
                                "{'subGroupPolicy': [{'name': 'p', 'matchLabelKeys': ['part'], 'subGroupSize': 2}]}")
                        .owner(PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(5);
        cluster.job("k").podCreationPaused();
        cluster.delete(cluster.pod("k-b-0")).advanceSeconds(5);

        assertThat(cluster.runningPods("k")).extracting(pod -> pod.name).containsExactly("k-master-0");
    }

    private void deviceClaim(String status) {
        cluster.apply(ResourceClaim.class, """
            {'metadata': {'namespace': 'ns', 'name': 'gpu', 'uid': 'gpu', 'finalizers': ['resource.kubernetes.io/delete-protection']},
             'spec': {'devices': {'requests': [{'name': 'r', 'exactly': {'deviceClassName': 'any'}}]}}, 'status': %s}""".formatted(status));
    }

    private List<JsonNode> patchesOf(Runnable action) {
        return cluster.effectsOf(action).stream()
                .filter(Effect.WriteClaim.class::isInstance)
                .<JsonNode>map(effect -> ((Effect.WriteClaim) effect).write().patch())
                .toList();
    }

    @Test
    void aNewSliceRequeuesAPodAndAnAllocationThatLandsAfterItsPodHasGoneIsTakenBackOnce() {
        cluster.apply(DeviceClass.class, "{'metadata': {'name': 'any', 'uid': 'any'}, 'spec': {}}");
        deviceClaim("{}");
        cluster.deleteJob("j")
                .add(job("k", pods(1).withPodSpec("{'resourceClaims': [{'name': 'e', 'resourceClaimName': 'gpu'}]}")))
                .advanceSeconds(15);
        cluster.apply(ResourceSlice.class, """
            {'metadata': {'name': 's', 'uid': 's'}, 'spec': {'driver': 'd', 'nodeName': 'n1',
             'pool': {'name': 'p', 'generation': 1, 'resourceSliceCount': 1}, 'devices': [{'name': 'card'}]}}""");
        cluster.pauseWatch(ResourceClaim.class);
        JsonNode allocation = patchesOf(cluster::runUntilIdle).getFirst().path("status");
        assertThat(allocation.at("/allocation/devices/results/0/device").asText())
                .isEqualTo("card");

        cluster.deleteJob("k").runUntilIdle();
        cluster.resumeWatch(ResourceClaim.class);
        assertThat(patchesOf(() ->
                        cluster.advanceSeconds(1).add(job("other", pods(1))).advanceSeconds(1)))
                .singleElement()
                .matches(patch -> patch.at("/status/allocation").isNull());
    }
}
