package io.merapi.cli.simulate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.workload.OwnerChain;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.client.transport.Reply;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Stands in for Kubernetes' controllers of the Deployments, ReplicaSets, StatefulSets and batch Jobs that are submitted
 * in a simulation. It creates their pods from the template, and replaces those that are deleted.
 */
final class SubmittedWorkloads {
    static final List<Class<? extends HasMetadata>> KINDS =
            List.of(Deployment.class, ReplicaSet.class, StatefulSet.class, Job.class);

    private static final int MAX_PODS = 10_000;

    /** It has the form of a real hash, by which {@link OwnerChain} knows a Deployment's ReplicaSet. */
    private static final String TEMPLATE_HASH = "5555555555";

    private final InMemoryCluster cluster;
    private final Map<String, StoredObject> byUid = new LinkedHashMap<>();
    private final Set<String> dirty = new HashSet<>();

    SubmittedWorkloads(InMemoryCluster cluster) {
        this.cluster = cluster;
        cluster.store().observe(event -> {
            if (event.object().kind() == Pod.class && owns(event.object())) {
                reconcileLater(event.object().ownerUid());
            } else if (event.object().kind() == ResourceQuota.class) {
                byUid.keySet().forEach(this::reconcileLater);
            }
        });
    }

    boolean owns(StoredObject pod) {
        return !byUid.isEmpty() && byUid.containsKey(pod.ownerUid());
    }

    /** Throws a {@link CommandException} if its first pod is refused, because the result would not mention it. */
    void submit(StoredObject workload) {
        ObjectNode manifest = workload.json().deepCopy().without("status");
        Class<? extends HasMetadata> kind = workload.kind();
        if (kind == Deployment.class) {
            kind = ReplicaSet.class;
            manifest.put("kind", "ReplicaSet");
            manifest.withObjectProperty("metadata").put("name", workload.name() + "-" + TEMPLATE_HASH);
            manifest.withObject("/metadata/labels").put("pod-template-hash", TEMPLATE_HASH);
            manifest.withObjectProperty("spec").retain("replicas", "selector", "template");
            manifest.withObject("/spec/template/metadata/labels").put("pod-template-hash", TEMPLATE_HASH);
        }
        for (String field : List.of("replicas", "parallelism", "completions")) {
            if (workload.spec().path(field).asLong() > MAX_PODS) {
                throw new CommandException("spec." + field + ": at most " + MAX_PODS + " pods can be simulated");
            }
        }
        if (cluster.store().find(kind, new StoredObject(kind, manifest).key()).isPresent()) {
            throw new CommandException("metadata.name: " + WireValues.quote(workload.name()) + " is there twice");
        }
        StoredObject stored = cluster.store().create(Author.USER, kind, manifest);
        byUid.put(stored.uid(), stored);
        Optional<String> refusal = reconcile(stored);
        if (refusal.isPresent() && podsOf(stored).isEmpty()) {
            throw new CommandException("spec.template: its pods are refused: " + refusal.get());
        }
    }

    private void reconcileLater(String uid) {
        if (dirty.add(uid)) {
            cluster.clock().after(Duration.ZERO, () -> {
                dirty.remove(uid);
                var _ = reconcile(requireNonNull(byUid.get(uid)));
            });
        }
    }

    /** Creates the pods that are missing. If one is refused, it stops and returns why. */
    private Optional<String> reconcile(StoredObject workload) {
        List<StoredObject> pods = podsOf(workload);
        List<StoredObject> active =
                pods.stream().filter(pod -> !pod.isFinished()).toList();
        int missing = wanted(workload, pods.size() - active.size()) - active.size();
        if (workload.kind() == StatefulSet.class
                && !workload.text("/spec/podManagementPolicy").equals("Parallel")) {
            missing = active.stream().allMatch(pod -> pod.phase().equals("Running")) ? Math.min(missing, 1) : 0;
        }
        for (int index = 0; missing > 0; index++) {
            String name = workload.name() + "-" + index;
            if (cluster.store()
                    .find(Pod.class, StoredObject.key(workload.namespace(), name))
                    .isEmpty()) {
                Reply reply = cluster.apiServer().create(Author.KUBERNETES, Pod.class, pod(workload, name));
                if (!reply.ok()) {
                    return Optional.of(reply.message());
                }
                missing--;
            }
        }
        return Optional.empty();
    }

    private List<StoredObject> podsOf(StoredObject workload) {
        return cluster.store().ownedBy(workload.uid()).stream()
                .filter(owned -> owned.kind() == Pod.class)
                .toList();
    }

    /** How many pods should run. A Job without completions creates no more once one has succeeded. */
    private static int wanted(StoredObject workload, int finished) {
        JsonNode spec = workload.spec();
        if (workload.kind() != Job.class) {
            // Such pods end only by the annotation that gives their run time, and replacing them would never end.
            return spec.path("replicas").asInt(1) - finished;
        }
        int parallelism =
                spec.path("suspend").asBoolean() ? 0 : spec.path("parallelism").asInt(1);
        return spec.has("completions")
                ? Math.min(parallelism, spec.path("completions").asInt() - finished)
                : finished > 0 ? 0 : parallelism;
    }

    private static ObjectNode pod(StoredObject workload, String name) {
        ObjectNode pod = SchedulingKinds.newObject(Pod.class, name);
        MergePatch.apply(pod, workload.spec().path("template").deepCopy());
        pod.withObjectProperty("spec").putIfAbsent("restartPolicy", pod.textNode("Always"));
        pod.withObjectProperty("metadata")
                .put("namespace", workload.namespace())
                .put("name", name)
                .putArray("ownerReferences")
                .addObject()
                .put("apiVersion", HasMetadata.getApiVersion(workload.kind()))
                .put("kind", HasMetadata.getKind(workload.kind()))
                .put("name", workload.name())
                .put("uid", workload.uid())
                .put("controller", true);
        return pod;
    }
}
