package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.gpu.AnyPodCluster.annotation;
import static io.merapi.scheduler.gpu.AnyPodCluster.describe;
import static io.merapi.scheduler.gpu.AnyPodCluster.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.Reply;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.faults.ApiCall;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a pod outside a vcjob when the kind of GPU that admission gave it stops being the right one. */
class AnyPodReplacementTest {
    private static final String HIGH = "'spec': {'priorityClassName': 'high'}";

    private final AnyPodCluster cluster = new AnyPodCluster();

    /** Every card is taken, and "web" waits for the kind rtx. */
    private void webWaitsForRtx() {
        cluster.occupy("rtx", "radeon").replicaSet("web", 1, pod("8Gi", annotation(Keys.GPU_KINDS, "rtx,radeon")));
        assertThat(cluster.kindsOf("web")).containsExactly("rtx");
    }

    @Test
    void podsThatStartOnTheirKindAreNeverReplaced() {
        cluster.replicaSet("large", 1, pod("40Gi"))
                .replicaSet("medium", 1, pod("20Gi"))
                .replicaSet("small", 1, pod("8Gi"));

        assertThat(Stream.of("large", "medium", "small").flatMap(app -> cluster.nodesOf(app).stream()))
                .containsExactly("halo", "halo", "rtx");
        assertThat(cluster.groupOf("large").spec().path("minResources").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrder("cpu", "requests.cpu", "pods", "count/pods");
        cluster.assertQuiet();
        assertThat(cluster.replaced).isEmpty();
    }

    @Test
    void aWaitingPodOfAReplicaSetIsReplacedOnceAnotherKindIsFree() {
        webWaitsForRtx();
        assertThat(cluster.reasonOf("web"))
                .contains("no other choice among its kinds of GPU (rtx, radeon) can start now");
        cluster.assertQuiet();

        cluster.delete("radeon");

        assertThat(cluster.nodesOf("web")).containsExactly("radeon");
        assertThat(cluster.replaced).hasSize(1);
        cluster.assertQuiet();
    }

    @Test
    void theFreedCardIsHeldForTheReplacementAndNoOtherPodIsReplacedForIt() {
        webWaitsForRtx();
        cluster.replicaSet("later", 1, pod("8Gi", annotation(Keys.GPU_KINDS, "rtx,radeon")));
        cluster.replicaSet("last", 1, pod("8Gi", annotation(Keys.GPU_KINDS, "rtx,radeon")));
        assertThat(cluster.kindsOf("later")).containsExactly("radeon");

        cluster.delete("radeon");

        assertThat(cluster.nodesOf("web")).containsExactly("radeon");
        assertThat(cluster.replaced).hasSize(1);
    }

    @Test
    void aPodIsReplacedForAKindThatItCanFreeByEviction() {
        cluster.pods("rtx", 1, pod("8Gi", HIGH)).occupy("radeon");

        cluster.misleadAdmission("rtx", 1);
        cluster.replicaSet("urgent", 1, pod("8Gi", HIGH, annotation(Keys.GPU_KINDS, "rtx,radeon")));

        assertThat(cluster.nodesOf("urgent")).containsExactly("radeon");
        assertThat(cluster.podsOf("radeon")).isEmpty();
        assertThat(cluster.replaced).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "apps/v1   | StatefulSet | 'a': 'b'                                                     | true",
                "ray.io/v1 | RayCluster  | 'ray.io/node-type': 'worker'                                 | true",
                "ray.io/v1 | RayCluster  | 'ray.io/node-type': 'head'                                   | false",
                "ray.io/v1 | RayCluster  | 'ray.io/node-type': 'worker', 'ray.io/replica-host-index': '0' | false",
                "apps/v1   | StatefulSet | 'leaderworkerset.sigs.k8s.io/name': 'lws'                    | false",
                "batch/v1  | Job         | 'a': 'b'                                                     | false",
                "kubeflow.org/v1 | PyTorchJob | 'a': 'b'                                                | false",
                "v1        | Pod         | 'spark-role': 'executor'                                     | false"
            })
    void onlyAnOwnerThatMakesAnotherPodAtNoCostHasItsPodReplaced(
            String apiVersion, String kind, String labels, boolean isReplaced) {
        cluster.put(PodGroup.class, "g", "'spec': {'minMember': 1}");
        cluster.occupy("rtx", "radeon")
                .owned(
                        "app",
                        1,
                        pod(
                                "8Gi",
                                annotation(Keys.GPU_KINDS, "rtx,radeon"),
                                annotation(Keys.GROUP_NAME, "g"),
                                "'metadata': {'labels': {" + labels + "}}"),
                        apiVersion,
                        kind,
                        "owner");

        cluster.delete("radeon");

        assertThat(cluster.nodesOf("app")).containsExactly(isReplaced ? "radeon" : "");
        assertThat(cluster.replaced).hasSize(isReplaced ? 1 : 0);
    }

    @Test
    void aBatchJobsPodWaitsForItsKindAndSaysSo() {
        cluster.occupy("rtx", "radeon").batchJob("sweep", 1, pod("8Gi", annotation(Keys.GPU_KINDS, "rtx,radeon")));

        cluster.delete("radeon");

        assertThat(List.of(cluster.reasonOf("sweep"), describe(cluster.groupOf("sweep"))))
                .allSatisfy(reason -> assertThat(reason)
                        .contains("waiting for free nvidia.com/gpu", "create it again")
                        .containsOnlyOnce("the kind of GPU (rtx) was fixed when the pod was created"));
        cluster.assertQuiet();
        assertThat(cluster.delete("rtx").nodesOf("sweep")).containsExactly("rtx");
    }

    @Test
    void onlyAsManyPodsAreReplacedAsCanStartAndOnlyWithinTheVendorOfThoseThatRun() {
        cluster.occupy("rtx").replicaSet("chat", 4, pod("8Gi", annotation(Keys.GPU_KINDS, "radeon,rtx")));
        assertThat(cluster.nodesOf("chat")).containsExactly("", "", "", "radeon");

        cluster.delete("rtx");

        assertThat(cluster.replaced).isEmpty();
        assertThat(cluster.reasonOf("chat"))
                .contains("its group keeps to GPUs of the vendor \"amd\"", Keys.MIX_GPU_VENDORS);

        cluster.patch(cluster.object(ReplicaSet.class, "ns/chat"), annotation(Keys.MIX_GPU_VENDORS, "true"));

        assertThat(cluster.runFor(3).nodesOf("chat")).containsExactly("", "", "radeon", "rtx");
        assertThat(cluster.replaced).hasSize(1);
    }

    @Test
    void aGroupThatHasNotStartedChangesVendorAsAWhole() {
        cluster.occupy("rtx", "radeon", "halo");
        cluster.misleadAdmission("rtx", 3);
        cluster.replicaSet("web", 3, pod("8Gi"));

        cluster.delete("radeon");

        assertThat(cluster.nodesOf("web")).containsExactly("", "", "radeon");
        assertThat(cluster.kindsOf("web")).doesNotContain("rtx");
        assertThat(cluster.delete("halo").nodesOf("web")).containsExactly("halo", "halo", "radeon");
        cluster.assertQuiet();
    }

    @Test
    void aPodOfAnotherVendorThanItsGroupIsNotBoundEvenAfterARestart() {
        cluster.put(PodGroup.class, "g", "'spec': {'minMember': 1}");
        String member = annotation(Keys.GROUP_NAME, "g");
        cluster.pods("first", 1, pod("8Gi", member, annotation(Keys.GPU_KINDS, "rtx")));
        cluster.pods("second", 1, pod("8Gi", member, annotation(Keys.GPU_KINDS, "radeon")));
        cluster.assertQuiet();

        assertThat(cluster.reasonOf("second"))
                .startsWith(
                        "MixedGpuVendors: a pod was created for the kind of GPU \"radeon\", but its group keeps to GPUs of the vendor \"nvidia\"");

        cluster.patch(cluster.podsOf("second").getFirst(), annotation(Keys.MIX_GPU_VENDORS, "true"));
        assertThat(cluster.runFor(3).nodesOf("second")).containsExactly("radeon");
    }

    @Test
    void aGangWhosePodsHaveTwoVendorsDoesNotStart() {
        cluster.put(PodGroup.class, "g", "'spec': {'minMember': 2}");
        for (String kind : List.of("rtx", "radeon")) {
            cluster.pods("rank", 1, pod("8Gi", annotation(Keys.GROUP_NAME, "g"), annotation(Keys.GPU_KINDS, kind)));
        }

        assertThat(cluster.nodesOf("rank")).containsExactly("", "");
        assertThat(describe(cluster.group("g"))).startsWith("MixedGpuVendors");

        cluster.patch(cluster.group("g"), annotation(Keys.MIX_GPU_KINDS, "true"));
        assertThat(cluster.runFor(3).nodesOf("rank")).containsExactly("radeon", "rtx");
    }

    @Test
    void aGangThatOnlyTwoVendorsTogetherCouldHoldSaysThatItKeepsToOne() {
        cluster.put(PodGroup.class, "g", "'spec': {'minMember': 3}");

        cluster.pods("rank", 3, pod("8Gi", annotation(Keys.GROUP_NAME, "g")));

        assertThat(cluster.nodesOf("rank")).containsOnly("");
        assertThat(describe(cluster.group("g")))
                .contains("its group keeps to GPUs of the vendor \"amd\"", Keys.MIX_GPU_VENDORS);
    }

    @Test
    void aPodIsReplacedForAKindThatItsQueueCanReclaim() {
        cluster.put(Queue.class, "serving", "'spec': {'weight': 1}");
        cluster.pods("rtx", 1, pod("8Gi", annotation(Keys.PREEMPTABLE, "false")))
                .occupy("radeon", "halo");

        cluster.misleadAdmission("rtx", 1);
        cluster.replicaSet(
                "web",
                1,
                pod("8Gi", annotation(Keys.QUEUE_CHOICE, "serving"), annotation(Keys.GPU_KINDS, "rtx,radeon")));

        assertThat(cluster.runFor(5).nodesOf("web")).containsExactly("radeon");
        assertThat(cluster.replaced).hasSize(1);
    }

    @Test
    void aPodThatGetsANodeJustBeforeItsDeletionStays() {
        webWaitsForRtx();
        StoredObject web = cluster.podsOf("web").getFirst();
        cluster.apiServer = call -> {
            if (call.request().method().equals("DELETE")
                    && call.request().path().endsWith(web.name())) {
                cluster.patch(web, "'spec': {'nodeName': 'rtx'}");
            }
            return call.serve();
        };
        cluster.patch(cluster.object(Node.class, "rtx"), "'spec': {'unschedulable': true}");

        cluster.delete("rtx", "radeon").runFor(30);

        assertThat(cluster.podsOf("web")).singleElement().satisfies(pod -> {
            assertThat(pod.uid()).isEqualTo(web.uid());
            assertThat(pod.phase()).isEqualTo("Running");
        });
    }

    @Test
    void aPodThatCannotBeDeletedHoldsNoCapacityAndIsTriedLessAndLessOften() {
        webWaitsForRtx();
        var deletions = new AtomicInteger();
        cluster.apiServer = call -> call.request().method().equals("DELETE") && deletions.incrementAndGet() > 0
                ? InMemoryApiServer.failure(403, "Forbidden")
                : call.serve();

        cluster.delete("radeon").runFor(3600);

        assertThat(deletions).hasValueBetween(4, 15);
        assertThat(cluster.occupy("radeon").nodesOf("radeon")).containsExactly("radeon");
    }

    @Test
    void replacementsThatNeverGetTheNewKindAreMadeLessAndLessOften() {
        webWaitsForRtx();

        cluster.misleadAdmission("rtx", 1000);
        cluster.delete("radeon").runFor(3600);

        assertThat(cluster.replaced).hasSizeBetween(4, 15);
    }

    @Test
    void capacityIsHeldOnlyBrieflyForAReplacementThatNeverComes() {
        webWaitsForRtx();
        cluster.abandon("web");

        cluster.delete("radeon").occupy("radeon");
        assertThat(cluster.nodesOf("radeon")).containsExactly("");

        assertThat(cluster.runFor(10).nodesOf("radeon")).containsExactly("radeon");
    }

    @Test
    void aSchedulerThatCrashesBeforeTheDeletionLeavesItToTheNext() {
        webWaitsForRtx();
        cluster.apiServer = call -> {
            if (call.request().method().equals("DELETE")) {
                call.crashCaller();
                return Reply.noResponse("crashed");
            }
            return call.serve();
        };
        cluster.delete("radeon").apiServer = ApiCall::serve;

        cluster.restartScheduler();

        assertThat(cluster.runFor(3).nodesOf("web")).containsExactly("radeon");
    }

    @Test
    void noPodIsReplacedForAKindThatAResourceQuotaWouldRefuse() {
        cluster.occupy("rtx");
        cluster.put(ResourceQuota.class, "no-amd", "'spec': {'hard': {'requests.amd.com/gpu': '0'}}");

        cluster.runFor(1).replicaSet("web", 1, pod("8Gi")).assertQuiet();

        assertThat(cluster.kindsOf("web")).containsExactly("rtx");
        assertThat(cluster.replaced).isEmpty();
    }

    @Test
    void aPodIsReplacedWhenAnEditOfItsKindLetsItStart() {
        cluster.patch(
                cluster.object(Node.class, "halo"), "'spec': {'taints': [{'key': 'gpu', 'effect': 'NoSchedule'}]}");
        cluster.replicaSet("web", 1, pod("40Gi"));
        assertThat(cluster.nodesOf("web")).containsExactly("");

        cluster.patch(
                cluster.object(GpuKind.class, "halo"),
                "'spec': {'tolerations': [{'key': 'gpu', 'operator': 'Exists'}]}");

        assertThat(cluster.runFor(3).nodesOf("web")).containsExactly("halo");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[",
                "{}",
                "{\"request\": {\"count\": -1}}",
                "{\"request\": {\"count\": 2147483647, \"memory\": 9223372036854775807}, \"addedMemory\": 9223372036854775807}"
            })
    void aDamagedAnnotationOnlyKeepsItsPodOnItsKind(String value) {
        webWaitsForRtx();
        cluster.patch(cluster.podsOf("web").getFirst(), annotation(Keys.GPU_REQUEST, value.replace("\"", "\\\"")));

        assertThat(cluster.delete("radeon").nodesOf("web")).containsExactly("");
        assertThat(cluster.delete("rtx").nodesOf("web")).containsExactly("rtx");
    }
}
