package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.kubernetes.api.model.storage.CSIDriver;
import io.fabric8.kubernetes.api.model.storage.CSINode;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.merapi.api.Json;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.usage.UsageRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Deletes what the previous test created, and restores the built-in queues. Deleting a namespace takes seconds, so it
 * only waits until the namespaces hold no object that a service acts on.
 */
final class ClusterCleaner {
    private static final List<Class<? extends HasMetadata>> WORKLOAD_KINDS = List.of(
            CronJob.class, JobFlow.class, JobTemplate.class, Command.class, Job.class, Pod.class, PodGroup.class);
    /** Cluster-scoped kinds of which a new sandbox has no objects. */
    private static final List<Class<? extends HasMetadata>> INITIALLY_ABSENT_KINDS = List.of(
            QueuePolicy.class,
            NodeReservation.class,
            GpuKind.class,
            UsageRecord.class,
            HyperNode.class,
            StorageClass.class,
            PersistentVolume.class,
            CSINode.class,
            CSIDriver.class,
            DeviceClass.class,
            ResourceSlice.class,
            DeviceTaintRule.class);

    private static final List<Class<? extends HasMetadata>> INITIALLY_PRESENT_KINDS =
            List.of(Namespace.class, Node.class, PriorityClass.class, Queue.class);

    private final KubernetesClient client;
    private final Set<String> originalUids = new HashSet<>();
    private final List<Queue> originalQueues;

    ClusterCleaner(KubernetesClient client) {
        this.client = client;
        INITIALLY_PRESENT_KINDS.forEach(kind -> all(kind)
                .forEach(object -> originalUids.add(object.getMetadata().getUid())));
        originalQueues = all(Queue.class);
    }

    void clean(Cluster cluster) {
        cluster.eventually(() -> {
            added(Namespace.class).stream()
                    .filter(namespace -> !namespace.isMarkedForDeletion())
                    .forEach(namespace -> client.resource(namespace).delete());
            var left = new ArrayList<String>();
            WORKLOAD_KINDS.forEach(kind -> left.addAll(removeAll(kind)));
            assertThat(left).as("work left by the previous test").isEmpty();
        });
        client.configMaps()
                .inNamespace("merapi-system")
                .withName("merapi-controller-configmap")
                .delete();
        client.nodes().delete();
        cluster.eventually(() -> assertThat(INITIALLY_ABSENT_KINDS.stream()
                        .flatMap(kind -> removeAll(kind).stream())
                        .toList())
                .as("equipment left by the previous test")
                .isEmpty());
        added(PriorityClass.class).forEach(priority -> client.resource(priority).delete());
        // This is retried, because the webhook denies the deletion of a queue while it has children or pods.
        cluster.eventually(() -> {
            var refusals = new ArrayList<String>();
            for (Queue queue : added(Queue.class)) {
                try {
                    client.resource(queue).delete();
                } catch (KubernetesClientException e) {
                    refusals.add(e.getMessage());
                }
            }
            originalQueues.forEach(this::restore);
            assertThat(refusals).as("queues left by the previous test").isEmpty();
        });
    }

    private <T extends HasMetadata> List<String> removeAll(Class<T> kind) {
        // Untyped, because a test may have left an object that the types cannot read.
        var objects = client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(kind));
        var found = objects.inAnyNamespace().list().getItems();
        found.stream()
                .map(object -> object.getMetadata().getNamespace())
                .distinct()
                .forEach(namespace -> (namespace == null ? objects : objects.inNamespace(namespace))
                        .withGracePeriod(0)
                        .delete());
        found.stream()
                .filter(object -> !object.getFinalizers().isEmpty())
                .forEach(object -> objects.resource(object)
                        .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"metadata\":{\"finalizers\":null}}"));
        return found.stream()
                .map(object -> kind.getSimpleName() + " " + object.getMetadata().getName())
                .toList();
    }

    private void restore(Queue original) {
        var resource =
                client.resources(Queue.class).withName(original.getMetadata().getName());
        Queue queue = resource.get();
        if (!queue.getSpec().equals(original.getSpec())
                || !queue.getMetadata()
                        .getAnnotations()
                        .equals(original.getMetadata().getAnnotations())) {
            queue.setSpec(original.getSpec());
            queue.getMetadata().setAnnotations(original.getMetadata().getAnnotations());
            queue = client.resource(queue).update();
        }
        if (!Objects.equals(state(queue), state(original))) {
            resource.subresource("status")
                    .patch(
                            PatchContext.of(PatchType.JSON_MERGE),
                            Json.text(Map.of("status", Collections.singletonMap("state", state(original)))));
        }
    }

    private static String state(Queue queue) {
        return queue.getStatus() == null ? null : queue.getStatus().state();
    }

    private <T extends HasMetadata> List<T> added(Class<T> kind) {
        return all(kind).stream()
                .filter(object -> !originalUids.contains(object.getMetadata().getUid()))
                .toList();
    }

    private <T extends HasMetadata> List<T> all(Class<T> kind) {
        return client.resources(kind).list().getItems();
    }
}
