package io.merapi.inmemory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.api.Json;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.inmemory.clock.LivelockException;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.podadmission.QuotaEvaluator;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What the in-memory cluster must do as Kubernetes does, since every test that runs on it relies on that. */
class InMemoryClusterTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final String POD_PATH = ApiPath.of(Pod.class, "ns", "p");

    private final InMemoryCluster cluster = new InMemoryCluster(START, FaultHooks.NONE, List.of());
    private final ObjectStore store = cluster.store();

    @Test
    void theTasksOfOneInstantRunInTheOrderOfTheirActivities() {
        List<TaskKind> order = new ArrayList<>();
        for (TaskKind taskKind : List.of(TaskKind.SCHEDULING_CYCLE, TaskKind.KUBELET, TaskKind.NETWORK)) {
            cluster.clock().after(taskKind, Duration.ZERO, () -> order.add(taskKind));
        }

        cluster.clock().settle();

        assertThat(order).containsExactly(TaskKind.NETWORK, TaskKind.KUBELET, TaskKind.SCHEDULING_CYCLE);
    }

    @Test
    void aTaskThatIsCenturiesAwayNeverBecomesDue() {
        cluster.clock().after(Duration.ofSeconds(Long.MAX_VALUE), () -> {});

        assertThat(cluster.clock().nextTaskTime()).isEmpty();
    }

    @Test
    void anInstantThatNeverEndsIsReported() {
        rescheduleForEver();

        assertThatThrownBy(cluster.clock()::settle).isInstanceOf(LivelockException.class);
    }

    @Test
    void aLoadedObjectIsSharedAndNeverChanged() {
        var pod = new StoredObject(
                Pod.class, json("{'metadata': {'namespace': 'ns', 'name': 'p', 'uid': 'u', 'resourceVersion': '7'}}"));
        String before = pod.json().toString();
        var copy = new InMemoryCluster(START, FaultHooks.NONE, List.of(pod));

        StoredObject patched = copy.store().patch(Author.USER, pod, json("{'metadata': {'labels': {'a': 'b'}}}"));

        assertThat(pod.json()).hasToString(before);
        assertThat(Long.parseLong(patched.version())).isGreaterThan(7);
    }

    @Test
    void aWriteWithAStalePreconditionIsRefused() {
        createPod("p", "");

        assertThat(send(Request.mergePatch(POD_PATH, json("{'metadata': {'resourceVersion': '0'}}")))
                        .status())
                .isEqualTo(409);
        assertThat(send(Request.mergePatch(POD_PATH, json("{'metadata': {'uid': 'other'}}")))
                        .status())
                .isEqualTo(422);
        assertThat(send(Request.delete(POD_PATH, "other")).status()).isEqualTo(409);
        assertThat(createPod("p", "").reason()).isEqualTo("AlreadyExists");
    }

    @Test
    void aJsonPatchAppliesOnlyIfItsTestHolds() {
        createPod("p", "");
        Function<String, Request> patch = uid -> Request.jsonPatch(
                POD_PATH,
                List.of(
                        Map.of("op", "test", "path", "/metadata/uid", "value", uid),
                        Map.of("op", "add", "path", "/spec/hostname", "value", "h")));

        assertThat(send(patch.apply("other")).status()).isEqualTo(422);
        assertThat(send(patch.apply(pod().uid())).ok()).isTrue();
        assertThat(pod().text("/spec/hostname")).isEqualTo("h");
    }

    @Test
    void aPodIsBoundOnlyOnce() {
        createPod("p", "");
        Request bind = Request.post(POD_PATH + "/binding", json("{'target': {'name': 'n'}}"));

        assertThat(send(bind).ok()).isTrue();
        assertThat(send(bind).conflict()).isTrue();
        assertThat(pod().nodeName()).isEqualTo("n");
    }

    @Test
    void aDeletedPodStaysUntilItsKubeletHasStoppedIt() {
        cluster.startKubelet(new KubeletPolicy() {
            @Override
            public Optional<Duration> stopDelay(StoredObject pod) {
                return Optional.of(Duration.ofSeconds(10));
            }
        });
        createPod("p", "'nodeName': 'n'");
        cluster.clock().settle();

        send(Request.delete(POD_PATH, pod().uid()));
        cluster.clock().runFor(Duration.ofSeconds(9));
        assertThat(pod().isTerminating()).isTrue();
        assertThat(pod().phase()).isEqualTo("Running");

        cluster.clock().runFor(Duration.ofSeconds(1));
        assertThat(store.all(Pod.class)).isEmpty();
    }

    @Test
    void aFinalizerKeepsADeletedObjectUntilItIsRemoved() {
        createPod("p", "");
        send(Request.mergePatch(POD_PATH, json("{'metadata': {'finalizers': ['f']}}")));

        send(Request.forceDelete(POD_PATH, pod().uid()));
        assertThat(pod().isTerminating()).isTrue();

        send(Request.mergePatch(POD_PATH, json("{'metadata': {'finalizers': null}}")));
        assertThat(store.all(Pod.class)).isEmpty();
    }

    @Test
    void aResourceQuotaRefusesAPodUntilAnotherHasFinished() {
        cluster.startPodAdmission(QuotaEvaluator.DEFAULT);
        store.create(
                Author.USER,
                ResourceQuota.class,
                json("{'metadata': {'namespace': 'ns', 'name': 'q'}, 'spec': {'hard': {'pods': '1'}}}"));
        cluster.clock().settle();
        createPod("p", "");

        assertThat(createPod("second", "").message())
                .contains("exceeded quota: q, requested: pods=1, used: pods=1, limited: pods=1");

        store.patch(Author.KUBELET, pod(), json("{'status': {'phase': 'Succeeded'}}"));
        cluster.clock().settle();
        assertThat(createPod("second", "").ok()).isTrue();
    }

    @Test
    void theGarbageCollectorDeletesOrphansAndThePodsOfADeletedNode() {
        cluster.startGarbageCollector();
        StoredObject node = store.create(Author.USER, Node.class, json("{'metadata': {'name': 'n'}}"));
        StoredObject owner =
                store.create(Author.USER, Job.class, json("{'metadata': {'namespace': 'ns', 'name': 'j'}}"));
        createPod("bound", "'nodeName': 'n'");
        createPod("p", "");
        store.patch(
                Author.USER, pod(), json("{'metadata': {'ownerReferences': [{'uid': '%s'}]}}".formatted(owner.uid())));

        store.remove(Author.USER, owner);
        cluster.clock().settle();
        assertThat(store.all(Pod.class)).extracting(StoredObject::name).containsExactly("bound");

        store.remove(Author.USER, node);
        cluster.clock().settle();
        assertThat(store.all(Pod.class)).isEmpty();
    }

    private void rescheduleForEver() {
        cluster.clock().after(Duration.ZERO, this::rescheduleForEver);
    }

    private Reply createPod(String name, String spec) {
        return send(Request.post(
                ApiPath.of(Pod.class, "ns"), json("{'metadata': {'name': '%s'}, 'spec': {%s}}".formatted(name, spec))));
    }

    private StoredObject pod() {
        return store.find(Pod.class, "ns/p").orElseThrow();
    }

    private Reply send(Request request) {
        // A kind is served once the store knows it.
        var _ = store.all(Pod.class);
        return cluster.apiServer().handle(Author.USER, request);
    }

    private static ObjectNode json(String singleQuoted) {
        try {
            return (ObjectNode) Json.MAPPER.readTree(singleQuoted.replace('\'', '"'));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
