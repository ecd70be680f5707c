package io.merapi.admission.core.gpupod;

import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static io.merapi.admission.core.gpupod.GpuPodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuReplacementAnnotation;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuRequestAnnotation;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How admission rewrites a pod that asks for merapi.io/gpu, and which kind it chooses. */
class GpuPodDefaultsTest {
    private final GpuPodFixture cluster = new GpuPodFixture();

    @Test
    void aPodGetsTheVendorsResourceImageAndVariablesAndKeepsItsRequestInAnAnnotation() {
        ObjectNode pod = cluster.admit(annotated(
                annotated(pod("20Gi"), "merapi.io/image.amd", "rocm"), "merapi.io/env.halo.VARIANT", "large"));

        JsonNode container = pod.at("/spec/containers/0");
        assertThat(container.path("image").asText()).isEqualTo("rocm");
        assertThat(container.path("resources"))
                .isEqualTo(yaml("requests: {cpu: 1, memory: 21Gi}, limits: {amd.com/gpu: '1'}"));
        assertThat(container.path("env").findValuesAsText("value")).containsExactly("21474836480", "0.3125", "large");
        GpuRequestAnnotation kept = GpuRequestAnnotation.of(Map.of(
                Keys.GPU_REQUEST,
                pod.at("/metadata/annotations").path(Keys.GPU_REQUEST).asText()));
        assertThat(kept.request()).isEqualTo(new GpuRequest(1, 20L << 30, List.of(), List.of("amd")));
        assertThat(kept.addedNodeSelector()).containsExactly("card");
        assertThat(kept.withoutKind(Map.of("memory", 21L << 30, "amd.com/gpu", 1L)))
                .isEqualTo(Map.of("memory", 1L << 30));
    }

    @Test
    void whileThePodsAreBeingListedALaterPodOfAGroupIsRefusedUntilItsVendorIsKnown() {
        cluster.pods().setComplete(false);
        ObjectNode pod = cluster.podOfJob("train", 2, "1Gi");
        ObjectNode first = cluster.admit(annotated(pod, Keys.GPU_KINDS, "rtx"));
        cluster.objects.put("PodGroup/podgroup-train", yaml("spec: {minMember: 1}"));
        cluster.agreements.clear();

        assertThat(cluster.review(pod).result().errors())
                .singleElement()
                .asString()
                .contains("still listing");

        cluster.show(with(first, "/spec/nodeName", "rtx"));
        assertThat(cluster.kindFor(pod)).isEqualTo("rtx");
    }

    @Test
    void otherPodsAndAPodThatIsReviewedAgainAreLeftAlone() {
        assertThat(cluster.review(with(pod("1Gi"), "/spec/schedulerName", "other"))
                        .patch())
                .isEmpty();
        assertThat(cluster.review(cluster.admit(pod("1Gi"))).patch()).isEmpty();
    }

    @Test
    void aRequestThatAnotherWebhookAddsAgainIsRemovedAgain() {
        ObjectNode once = cluster.admit(pod("20Gi"));

        assertThat(cluster.admit(with(once, "/spec/containers/0/resources/limits/merapi.io~1gpu", "1")))
                .isEqualTo(once);
    }

    @Test
    void onlyTheContainerThatAsksIsChangedAsInAStepOfArgo() {
        ObjectNode step = with(
                annotated(pod("1Gi"), "merapi.io/image.nvidia", "cuda"),
                "/metadata/ownerReferences",
                "[{apiVersion: argoproj.io/v1alpha1, kind: Workflow, name: w, uid: w, controller: true}]");
        ObjectNode wait = yaml("name: wait, image: argoexec");
        step.withArray("/spec/containers").insert(0, wait);

        JsonNode containers = cluster.admit(step).at("/spec/containers");

        assertThat(containers.get(0)).isEqualTo(wait);
        assertThat(containers.get(1).path("image").asText()).isEqualTo("cuda");
        assertThat(cluster.kindFor(annotated(step, "merapi.io/image.amd", "rocm")))
                .isEqualTo("radeon");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "/spec/containers/0/resources/limits/merapi.io~1gpu-memory | 80Gi | the largest is halo with 64Gi",
                "/spec/containers/0/resources/limits/merapi.io~1gpu | 500m | must ask for a whole number",
                "/spec/containers/0/resources/limits/nvidia.com~1gpu | 1 | keep one",
                "/spec/initContainers | [{resources: {limits: {merapi.io/gpu: 1}}}] | no init container",
                "/metadata/annotations/merapi.io~1image.intel | xpu | it has an image for none",
                "/metadata/labels/merapi.io~1gpu-kind | h100 | none of the GPU kinds that it lists exists",
                "/spec/tolerations | text | spec: "
            })
    void aBadRequestIsRefusedWithItsCause(String pointer, String value, String cause) {
        assertThat(cluster.review(with(pod("1Gi"), pointer, value)).result().errors())
                .singleElement()
                .asString()
                .contains(cause);
    }

    @Test
    void aBurstFillsTheSmallestKindsFirstAndSharesTheLargeOneByMemory() {
        assertThat(cluster.kindsFor(2, pod("8Gi"))).containsExactly("rtx", "radeon");
        assertThat(cluster.kindsFor(8, pod("8Gi"))).containsOnly("halo");
    }

    @Test
    void aKindOfVgpuCardsTakesPodsForAllItsCardsAndGivesThemAPercentage() {
        cluster.kind("a10", "resourceName: volcano.sh/vgpu-number, memory: 24Gi, sharedBy: 10");
        cluster.node("a10", "volcano.sh/vgpu-number: 20", "");
        ObjectNode pod = annotated(pod("12Gi"), Keys.GPU_KINDS, "a10,radeon");

        ObjectNode first = cluster.admit(pod);

        assertThat(first.at("/spec/containers/0/resources/limits"))
                .isEqualTo(yaml("volcano.sh/vgpu-number: '1', volcano.sh/vgpu-memory-percentage: '50'"));
        assertThat(cluster.kindsFor(4, pod)).containsExactly("a10", "a10", "a10", "radeon");
    }

    @Test
    void podsThatMustWaitAreSpreadOverTheKinds() {
        Stream.of("8Gi", "12Gi", "64Gi").forEach(memory -> cluster.run(pod(memory)));

        assertThat(cluster.kindsFor(10, pod("8Gi")))
                .containsOnlyOnce("rtx", "radeon")
                .containsOnly("rtx", "radeon", "halo");
    }

    @Test
    void aSharedCardIsChosenOnlyWhileItHasTheMemory() {
        ObjectNode largeFirst = annotated(pod("8Gi"), Keys.GPU_KINDS, "halo,rtx");
        cluster.run(pod("50Gi"));

        assertThat(cluster.kindsFor(2, largeFirst)).containsExactly("halo", "rtx");
    }

    @Test
    void anotherSchedulersPodsCountWhetherTheyTakeTheGpuOrTheCpus() {
        cluster.show(
                yaml("metadata: {}, spec: {nodeName: rtx, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}"));
        cluster.show(yaml("metadata: {}, spec: {nodeName: radeon, containers: [{resources: {requests: {cpu: 16}}}]}"));

        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("halo");
    }

    @Test
    void aChoiceCountsForNothingIfItWasADryRunOrItsPodNeverAppears() {
        cluster.dryRun = true;
        assertThat(cluster.kindsFor(2, cluster.podOfJob("j", 2, "1Gi"))).containsOnly("radeon");
        assertThat(cluster.agreements).isEmpty();

        cluster.dryRun = false;
        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("rtx");
        cluster.now = cluster.now.plusSeconds(5);
        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("rtx");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "/spec/nodeSelector | {kubernetes.io/arch: amd64}",
                "/metadata/annotations/merapi.io~1architectures | amd64",
                "/metadata/labels/merapi.io~1gpu-kind | radeon",
                "/spec/nodeName | radeon"
            })
    void aKindIsLeftOutIfThePodMayNotUseItsNodes(String pointer, String value) {
        assertThat(cluster.kindFor(with(pod("1Gi"), pointer, value))).isEqualTo("radeon");
    }

    @ParameterizedTest
    @ValueSource(strings = {"unschedulable: true", "taints: [{key: mine, effect: NoSchedule}]"})
    void aKindIsLeftOutIfItsNodeIsCordonedOrTainted(String spec) {
        cluster.node("rtx", "nvidia.com/gpu: 1", spec);

        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("radeon");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [radeon, halo]}}",
                "affinity: {nodeGroupAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [rtx]}}",
                "capability: {gpu.merapi.io/rtx: 0}",
                "parent: org"
            })
    void aKindIsLeftOutIfThePodsQueueMayNotUseIt(String spec) {
        cluster.queues.addAll(List.of(object("org", "capability: {nvidia.com/gpu: 0}"), object("team", spec)));

        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("radeon");
    }

    @Test
    void aQueueThatHasLessThanAWholeGpuLeftGetsAPartOfASharedOne() {
        cluster.queues.add(object("team", "capability: {merapi.io/gpu: 1500m}"));

        assertThat(cluster.kindsFor(3, pod("8Gi"))).containsExactly("rtx", "halo", "halo");
    }

    @Test
    void aKindIsLeftOutIfAResourceQuotaWouldRefuseIt() {
        cluster.quotas.add(yaml("status: {hard: {requests.nvidia.com/gpu: 1}, used: {requests.nvidia.com/gpu: 1}}"));

        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo("radeon");
    }

    @Test
    void onAFullClusterAPodGetsTheKindWhoseUserHasALowerPriority() {
        ObjectNode ours = annotated(pod("8Gi"), Keys.BOUND_QUEUE, "team");
        cluster.run(with(ours, "/spec/priority", "100"));
        cluster.run(ours);
        cluster.run(with(annotated(pod("64Gi"), Keys.BOUND_QUEUE, "team"), "/spec/priority", "100"));

        assertThat(cluster.kindFor(with(pod("8Gi"), "/spec/priority", "100"))).isEqualTo("radeon");
    }

    @Test
    void aGroupGetsTheVendorThatHasRoomForAllItsPodsUnlessItAllowsAMix() {
        assertThat(cluster.kindsFor(3, cluster.podOfJob("one", 3, "8Gi"))).containsExactly("radeon", "halo", "halo");
        assertThat(cluster.kindsFor(2, annotated(cluster.podOfJob("mix", 2, "8Gi"), Keys.MIX_GPU_VENDORS, "true")))
                .containsExactly("rtx", "halo");
    }

    @Test
    void theRanksOfAGangGetAVendorWithACardForEach() {
        cluster.node("rtx", "nvidia.com/gpu: 3", "");
        cluster.objects.put("PodGroup/ddp", yaml("spec: {minMember: 4, minResources: {merapi.io/gpu: 3}}"));

        assertThat(cluster.kindsFor(
                        3, annotated(annotated(pod("8Gi"), Keys.GROUP_NAME, "ddp"), Keys.GPU_KINDS, "halo,radeon,rtx")))
                .containsOnly("rtx");
    }

    @Test
    void twoReplicasThatSeeDifferentCapacityGiveAGroupOneVendor() {
        var other = new GpuPodFixture();
        other.agreements = cluster.agreements;
        other.node("rtx", "nvidia.com/gpu: 2", "");

        assertThat(other.kindFor(other.podOfJob("j", 2, "8Gi"))).isEqualTo("rtx");
        assertThat(cluster.kindFor(cluster.podOfJob("j", 2, "8Gi"))).isEqualTo("rtx");
    }

    @Test
    void aGroupKeepsTheVendorOfItsPodsAndOneThatCannotFollowIsWarned() {
        ObjectNode member = annotated(pod("8Gi"), Keys.GROUP_NAME, "g");
        cluster.run(annotated(member, Keys.GPU_KINDS, "rtx"));
        cluster.agreements.clear();

        assertThat(cluster.kindFor(member)).isEqualTo("rtx");
        assertThat(cluster.review(annotated(member, Keys.GPU_KINDS, "halo"))
                        .result()
                        .warnings())
                .singleElement()
                .asString()
                .contains("its group's vendor, \"nvidia\"", Keys.MIX_GPU_VENDORS);
    }

    @Test
    void aPodFollowsAMemberOfItsGroupThatNamesAVendor() {
        cluster.show(annotated(
                yaml("spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}"), Keys.GROUP_NAME, "g"));

        assertThat(cluster.kindFor(annotated(pod("1Gi"), Keys.GROUP_NAME, "g"))).isEqualTo("rtx");
    }

    @Test
    void replacementsGetTheKindsThatTheSchedulerAskedForUntilThatExpires() {
        var replacement = new GpuReplacementAnnotation(cluster.now.plusSeconds(30), Map.of("", Map.of("halo", 1)));
        cluster.objects.put(
                "PodGroup/podgroup-j", annotated(yaml("spec: {}"), Keys.GPU_REPLACEMENT, replacement.toAnnotation()));
        ObjectNode pod = cluster.podOfJob("j", 1, "1Gi");

        assertThat(cluster.kindsFor(2, pod)).containsExactly("halo", "radeon");
        cluster.now = replacement.until();
        assertThat(cluster.kindFor(pod)).isEqualTo("rtx");
    }

    @Test
    void aClusterWithOneKindWatchesNoPodsAndAGroupOfOneNeedsNoAgreement() {
        assertThat(cluster.kindFor(cluster.podOfJob("j", 1, "1Gi"))).isEqualTo("rtx");
        assertThat(cluster.agreements).isEmpty();

        var plain = new GpuPodFixture();
        plain.kinds.keySet().retainAll(Set.of("rtx"));
        plain.nodes.keySet().retainAll(Set.of("rtx"));
        assertThat(plain.kindFor(pod("1Gi"))).isEqualTo("rtx");
        assertThat(plain.watchStarted).isFalse();
    }

    @Test
    void anAgreementEndsAndIsRemovedByTheNext() {
        ObjectNode lease = Json.object();
        lease.putObject("metadata")
                .set("annotations", VendorAgreements.of(lease).patchToAdd("ns/a", "amd", cluster.now));
        VendorAgreements stored = VendorAgreements.of(lease);
        Instant later = cluster.now.plusSeconds(15);

        assertThat(stored.vendorOf("ns/a", cluster.now)).contains("amd");
        assertThat(stored.vendorOf("ns/b", cluster.now)).isEmpty();
        assertThat(stored.vendorOf("ns/a", later)).isEmpty();
        assertThat(stored.patchToAdd("ns/b", "intel", later))
                .extracting(JsonNode::isNull)
                .containsExactly(true, false);
    }
}
