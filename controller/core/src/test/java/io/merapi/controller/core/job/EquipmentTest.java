package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The life of a job's claims and of its plugins' objects. */
class EquipmentTest {
    private static final String VOLUMES =
            "volumes: [{mountPath: '/new', volumeClaim: {accessModes: ['ReadWriteMany']}}]";

    @Test
    void oneClaimIsMadeNamedInTheSpecAndKeptAfterTheEnd() {
        World world = survived(
                job(VOLUMES + ", plugins: {svc: []}", task("w", 1)),
                each -> each.startPods().all("Succeeded"));

        String claim = world.job().at("/spec/volumes/0/volumeClaimName").asText();
        assertThat(claim).matches("j-pvc-[0-9a-z]{12}");
        assertThat(world.companions).containsOnlyKeys("PersistentVolumeClaim " + claim);
        assertThat(world.pods
                        .get("j-w-0")
                        .at("/spec/volumes/0/persistentVolumeClaim/claimName")
                        .asText())
                .isEqualTo(claim);
        assertThat(world.status().controlledResources())
                .containsEntry("volume-pvc-" + claim, claim)
                .doesNotContainKey("plugin-svc");
    }

    @Test
    void aClaimNamedTwiceIsOneVolumeWithTwoMountsAndNoneInInitContainers() {
        JsonNode spec = job(
                        "volumes: [{mountPath: '/a', volumeClaimName: 'data'}, {mountPath: '/b', volumeClaimName: 'data'}]",
                        task("w", 1, "template: {spec: {initContainers: [{name: 'i'}]}}"))
                .addClaim("data")
                .settle()
                .pods
                .get("j-w-0")
                .get("spec");

        assertThat(spec.get("volumes")).hasSize(1);
        assertThat(spec.at("/containers/0/volumeMounts").findValuesAsText("mountPath"))
                .containsExactly("/a", "/b");
        assertThat(spec.at("/initContainers/0").has("volumeMounts")).isFalse();
    }

    @Test
    void aJobWaitsForANamedClaimOutsideItsQueue() {
        World world = job("volumes: [{mountPath: '/a', volumeClaimName: 'data'}]", task("w", 1))
                .pass(3600);

        assertThat(world.state()).isEqualTo("Pending ClaimNotFound");
        assertThat(world.notices)
                .containsExactly(Notice.warning("PVCError", "PersistentVolumeClaim \"data\" does not exist"));
        assertThat(world.group()).isNull();
        assertThat(world.addClaim("data").startPods().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aTemplatesMissingClaimIsNamed() {
        World world = job(
                        "",
                        task(
                                "w",
                                1,
                                "template: {spec: {volumes: [{name: 'v', persistentVolumeClaim: {claimName: 'data'}}]}}"))
                .settle();

        assertThat(world.state()).isEqualTo("Pending ClaimNotFound");
        assertThat(world.addClaim("data").settle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void aStrangersObjectIsNotUsed() {
        World world = job("plugins: {svc: []}", task("w", 1));
        world.server = action -> action.key().equals("Service j")
                ? new Outcome(Outcome.Kind.EXISTS, "already exists")
                : Outcome.ACCEPTED;

        assertThat(world.settle().state()).isEqualTo("Pending PluginObjectRefused");
        assertThat(world.pods).isEmpty();
        assertThat(world.accepting().startPods().status().controlledResources()).containsEntry("plugin-svc", "svc");
    }

    @Test
    void anEarlierJobsObjectsAreWaitedFor() {
        World world = job("plugins: {ssh: []}", task("w", 1))
                .startPods()
                .recreate()
                .delete("j-w-0")
                .settle();

        assertThat(world.state()).isEqualTo("Pending WaitingForOldObjects");
        assertThat(world.deleteCompanion("Secret j-ssh").startPods().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aDeletedObjectComesBack() {
        assertThat(job("plugins: {svc: []}", task("w", 1))
                        .startPods()
                        .deleteCompanion("Service j")
                        .settle()
                        .companions)
                .containsKey("Service j");
    }

    @Test
    void scalingUpdatesTheHostsBeforeAnyPodIsAddedAndKeepsTheKeys() {
        World world = job("plugins: {svc: [], ssh: []}", task("w", 1)).startPods();
        JsonNode key = world.companions.get("Secret j-ssh").at("/stringData/id_rsa");

        world.refusing(JobAction.UpdateCompanion.class, "no")
                .edit("{spec: {tasks: [" + task("w", 2) + "]}}")
                .settle();
        assertThat(world.pods).hasSize(1);

        assertThat(world.accepting().settle().pods).hasSize(2);
        assertThat(world.companions.get("ConfigMap j-svc").at("/data/VC_W_NUM").asText())
                .isEqualTo("2");
        assertThat(world.companions.get("Secret j-ssh").at("/stringData/config").asText())
                .contains("Host j-w-1\n");
        assertThat(world.companions.get("Secret j-ssh").at("/stringData/id_rsa"))
                .isEqualTo(key);
    }

    @Test
    void anImageThatCannotBePulledIsNamedOnceUntilItCan() {
        World world = job("", task("w", 1)).settle();
        for (String reason : List.of("ErrImagePull", "ImagePullBackOff", "ErrImagePull")) {
            world.editPod(
                            "j-w-0",
                            "{status: {containerStatuses: [{image: 'trian:1', state: {waiting: {reason: '%s', message: '%1$s'}}}]}}"
                                    .formatted(reason))
                    .settle();
        }

        assertThat(world.notices)
                .containsExactly(Notice.warning("ImagePullFailed", "task \"w\" cannot pull the image \"trian:1\""));
        assertThat(world.editPod("j-w-0", "{status: {phase: 'Running', containerStatuses: []}}")
                        .settle()
                        .state())
                .isEqualTo("Running GangStarted");
    }
}
