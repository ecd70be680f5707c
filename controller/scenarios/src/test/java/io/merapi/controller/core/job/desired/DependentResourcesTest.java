package io.merapi.controller.core.job.desired;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.EventContent;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The creation, update and deletion of a job's PersistentVolumeClaims and of its plugins' objects. */
class DependentResourcesTest {
    private static final String VOLUMES =
            "volumes: [{mountPath: '/new', volumeClaim: {accessModes: ['ReadWriteMany']}}]";

    @Test
    void oneClaimIsMadeNamedInTheSpecAndKeptAfterTheEnd() {
        JobFixture job = replayWithCrashes(
                job(VOLUMES + ", plugins: {svc: []}", task("w", 1)),
                each -> each.startPods().setAllPhases("Succeeded"));

        String claim = job.job().at("/spec/volumes/0/volumeClaimName").asText();
        assertThat(claim).matches("j-pvc-[0-9a-z]{12}");
        assertThat(job.dependents()).containsOnlyKeys("PersistentVolumeClaim " + claim);
        assertThat(job.pods()
                        .get("j-w-0")
                        .at("/spec/volumes/0/persistentVolumeClaim/claimName")
                        .asText())
                .isEqualTo(claim);
        assertThat(job.status().controlledResources())
                .containsEntry("volume-pvc-" + claim, claim)
                .doesNotContainKey("plugin-svc");
    }

    @Test
    void aClaimNamedTwiceIsOneVolumeWithTwoMountsAndNoneInInitContainers() {
        JsonNode spec = job(
                        "volumes: [{mountPath: '/a', volumeClaimName: 'data'}, {mountPath: '/b', volumeClaimName: 'data'}]",
                        task("w", 1, "template: {spec: {initContainers: [{name: 'i'}]}}"))
                .addClaim("data")
                .runUntilIdle()
                .pods()
                .get("j-w-0")
                .get("spec");

        assertThat(spec.get("volumes")).hasSize(1);
        assertThat(spec.at("/containers/0/volumeMounts").findValuesAsText("mountPath"))
                .containsExactly("/a", "/b");
        assertThat(spec.at("/initContainers/0").has("volumeMounts")).isFalse();
    }

    @Test
    void aJobWaitsForANamedClaimOutsideItsQueue() {
        JobFixture job = job("volumes: [{mountPath: '/a', volumeClaimName: 'data'}]", task("w", 1))
                .advanceSeconds(3600);

        assertThat(job.state()).isEqualTo("Pending ClaimNotFound");
        assertThat(job.events())
                .containsExactly(EventContent.warning("PVCError", "PersistentVolumeClaim \"data\" does not exist"));
        assertThat(job.podGroup()).isNull();
        assertThat(job.addClaim("data").startPods().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aTemplatesMissingClaimIsNamed() {
        JobFixture job = job(
                        "",
                        task(
                                "w",
                                1,
                                "template: {spec: {volumes: [{name: 'v', persistentVolumeClaim: {claimName: 'data'}}]}}"))
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending ClaimNotFound");
        assertThat(job.addClaim("data").runUntilIdle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void anObjectOfAnotherOwnerIsNotUsed() {
        JobFixture job = job("plugins: {svc: []}", task("w", 1));
        job.failing(action -> action.key().equals("Service j"), InMemoryApiServer.failure(409, "AlreadyExists"));

        assertThat(job.runUntilIdle().state()).isEqualTo("Pending PluginObjectRefused");
        assertThat(job.pods()).isEmpty();
        assertThat(job.accepting().startPods().status().controlledResources()).containsEntry("plugin-svc", "svc");
    }

    @Test
    void anEarlierJobsObjectsAreWaitedFor() {
        JobFixture job = job("plugins: {ssh: []}", task("w", 1))
                .startPods()
                .recreate()
                .delete("j-w-0")
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending WaitingForOldObjects");
        assertThat(job.deleteDependent(Secret.class, "j-ssh").startPods().state())
                .isEqualTo("Running GangStarted");
    }

    @Test
    void aDeletedObjectComesBack() {
        assertThat(job("plugins: {svc: []}", task("w", 1))
                        .startPods()
                        .deleteDependent(Service.class, "j")
                        .runUntilIdle()
                        .dependents())
                .containsKey("Service j");
    }

    @Test
    void scalingUpdatesTheHostsBeforeAnyPodIsAddedAndKeepsTheKeys() {
        JobFixture job = job("plugins: {svc: [], ssh: []}", task("w", 1)).startPods();
        JsonNode key = job.dependents().get("Secret j-ssh").at("/stringData/id_rsa");

        job.refusing(JobAction.UpdateDependent.class, "no")
                .edit("{spec: {tasks: [" + task("w", 2) + "]}}")
                .runUntilIdle();
        assertThat(job.pods()).hasSize(1);

        assertThat(job.accepting().runUntilIdle().pods()).hasSize(2);
        assertThat(job.dependents().get("ConfigMap j-svc").at("/data/VC_W_NUM").asText())
                .isEqualTo("2");
        assertThat(job.dependents().get("Secret j-ssh").at("/stringData/config").asText())
                .contains("Host j-w-1\n");
        assertThat(job.dependents().get("Secret j-ssh").at("/stringData/id_rsa"))
                .isEqualTo(key);
    }

    @Test
    void anImageThatCannotBePulledIsNamedOnceUntilItCan() {
        JobFixture job = job("", task("w", 1)).runUntilIdle();
        for (String reason : List.of("ErrImagePull", "ImagePullBackOff", "ErrImagePull")) {
            job.editPod(
                            "j-w-0",
                            "{status: {containerStatuses: [{image: 'trian:1', state: {waiting: {reason: '%s', message: '%1$s'}}}]}}"
                                    .formatted(reason))
                    .runUntilIdle();
        }

        assertThat(job.events())
                .containsExactly(
                        EventContent.warning("ImagePullFailed", "task \"w\" cannot pull the image \"trian:1\""));
        assertThat(job.editPod("j-w-0", "{status: {phase: 'Running', containerStatuses: []}}")
                        .runUntilIdle()
                        .state())
                .isEqualTo("Running GangStarted");
    }
}
