package io.merapi.cli.simulate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.KubeObject;
import io.merapi.cli.objects.LostPod;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.JobCache;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.write.WriteOutcome;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The job controller's core, with its plans carried out on the store. A job costs nothing until something happens to it. */
final class JobControl implements Actor {
    private final Store store;
    private final Quotas quotas;
    private final JobSnapshot.ClusterLookups clusterLookups;
    private final Map<String, JobCache> memories = new LinkedHashMap<>();
    private final Timetable due = new Timetable();

    /** By job, the creations that a ResourceQuota has refused. They are tried again when a quota changes, and not every 30 s for days. */
    private final Map<String, List<JobAction>> refused = new LinkedHashMap<>();

    JobControl(Store store, Quotas quotas) {
        this.quotas = quotas;
        this.store = store;
        this.clusterLookups = new JobSnapshot.ClusterLookups(
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>(),
                new HashSet<>(),
                this::nodeState,
                _ -> false,
                Set.copyOf(store.setup().schedulerNames()));
        for (Class<? extends HasMetadata> kind :
                List.of(Queue.class, GpuKind.class, PriorityClass.class, PersistentVolumeClaim.class)) {
            store.all(kind).forEach(kubeObject -> surround(kubeObject, true));
        }
        store.all(Job.class).stream().filter(this::mayBeBehind).forEach(job -> wake(job.key()));
    }

    private NodeReachability nodeState(String name) {
        return store.find(Node.class, name)
                .map(node -> LostPod.isUnreachable(node) ? NodeReachability.UNREACHABLE : NodeReachability.REACHABLE)
                .orElse(NodeReachability.MISSING);
    }

    /** Whether the real controller may have had something to do for it when the snapshot was taken. */
    private boolean mayBeBehind(KubeObject job) {
        if (job.json().at("/status/terminating").asInt() > 0) {
            return true;
        }
        return JobSummary.ofJob(job, null).waiting()
                && store.ownedBy(job.key()).stream()
                        .noneMatch(part -> part.kind() == PodGroup.class
                                && (part.textAt("/status/phase").equals(PodGroupPhase.PENDING.wire())
                                        || part.textAt("/status/conditions/0/reason")
                                                .equals(job.textAt("/status/state/reason"))));
    }

    @Override
    public void saw(Store.Event event) {
        KubeObject kubeObject = event.latest();
        boolean exists = event.after() != null;
        if (kubeObject.kind() == Job.class && !exists) {
            memories.remove(kubeObject.key());
            refused.remove(kubeObject.key());
        } else if (kubeObject.kind() == ResourceQuota.class) {
            List.copyOf(refused.keySet()).stream()
                    .filter(job -> job.startsWith(kubeObject.namespace() + "/"))
                    .forEach(job -> requireNonNull(refused.remove(job)).forEach(wake(job)::onCancelled));
        } else if (kubeObject.kind() == Job.class) {
            wake(kubeObject.key());
        } else if (kubeObject.kind() == Pod.class || kubeObject.kind() == PodGroup.class) {
            kubeObject.ownerJobKey().ifPresent(job -> tell(wake(job), kubeObject, exists));
        } else {
            surround(kubeObject, exists);
        }
    }

    private JobCache wake(String job) {
        due.set(job, store.now());
        return memories.computeIfAbsent(job, _ -> {
            var memory = new JobCache();
            store.ownedBy(job).forEach(kubeObject -> tell(memory, kubeObject, true));
            return memory;
        });
    }

    private static void tell(JobCache memory, KubeObject kubeObject, boolean exists) {
        if (kubeObject.kind() == PodGroup.class) {
            kubeObject
                    .as(PodGroup.class)
                    .map(PodGroupStateFacts::of)
                    .ifPresent(exists ? memory::groupChanged : memory::groupDeleted);
        } else if (kubeObject.kind() == Pod.class && exists) {
            kubeObject.as(PartialPod.class).flatMap(JobPodFacts::of).ifPresent(memory::podChanged);
        } else if (kubeObject.kind() == Pod.class) {
            memory.podDeleted(kubeObject.name());
        }
    }

    private void surround(KubeObject kubeObject, boolean exists) {
        String name = kubeObject.name();
        if (kubeObject.kind() == Queue.class) {
            clusterLookups
                    .queues()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? kubeObject
                                            .as(Queue.class)
                                            .map(QueueStateFacts::of)
                                            .orElse(null)
                                    : null);
            wakeIf(memory -> memory.queueChanged(name));
        } else if (kubeObject.kind() == GpuKind.class) {
            clusterLookups
                    .gpuKinds()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? kubeObject
                                            .as(GpuKind.class)
                                            .map(GpuKind::getSpec)
                                            .orElse(null)
                                    : null);
            wakeIf(JobCache::gpuKindChanged);
        } else if (kubeObject.kind() == PriorityClass.class) {
            clusterLookups
                    .priorities()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? Integer.valueOf(
                                            kubeObject.json().path("value").asInt())
                                    : null);
        } else if (kubeObject.kind() == PersistentVolumeClaim.class && exists) {
            clusterLookups.claims().add(kubeObject.key());
            wakeIf(memory -> memory.claimChanged(name, false));
        }
    }

    private void wakeIf(Predicate<JobCache> concerned) {
        memories.forEach((job, memory) -> {
            if (concerned.test(memory)) {
                due.set(job, store.now());
            }
        });
    }

    @Override
    public void act() {
        for (String key : due.takeDue(store.now())) {
            store.find(Job.class, key)
                    .ifPresent(job -> job.as(Job.class).ifPresent(typed -> {
                        JobCache memory = wake(key);
                        JobPlan plan = memory.plan(typed, clusterLookups, store.now());
                        due.set(key, plan.actions().isEmpty() ? plan.requeueAt() : store.now());
                        for (JobAction action : plan.cancelled()) {
                            if (refused.containsKey(key) && refused.get(key).remove(action)) {
                                memory.onCancelled(action);
                                due.set(key, store.now());
                            }
                        }
                        for (JobAction action : plan.actions()) {
                            if (action instanceof JobAction.CreatePod pod
                                    && quotas.existIn(job.namespace())
                                    && !quotas.admit(new KubeObject(
                                            Pod.class, parsed(job, pod.factory().manifest(pod.index()))))) {
                                refused.computeIfAbsent(key, _ -> new ArrayList<>())
                                        .add(action);
                                continue;
                            }
                            memory.onReply(job.uid(), action, WriteOutcome.ACCEPTED, store.now());
                            carryOut(job, memory, action);
                        }
                    }));
        }
    }

    @Override
    public Optional<Instant> wakeAt() {
        return due.next();
    }

    private void carryOut(KubeObject job, JobCache memory, JobAction action) {
        switch (action) {
            case JobAction.CreatePodGroup(PodGroup group) -> create(job, PodGroup.class, Json.text(group));
            case JobAction.UpdatePodGroup update ->
                store.find(PodGroup.class, update.group()).ifPresent(group -> store.patch(group, update.patch()));
            case JobAction.DeletePodGroup delete ->
                store.find(PodGroup.class, delete.group()).ifPresent(store::remove);
            case JobAction.CreatePod pod -> create(job, Pod.class, pod.factory().manifest(pod.index()));
            case JobAction.DeletePod(JobPodFacts pod) ->
                store.find(Pod.class, KubeObject.key(job.namespace(), pod.name()))
                        .ifPresent(store::terminate);
            case JobAction.ForceDeletePod pod ->
                store.find(Pod.class, KubeObject.key(job.namespace(), pod.name()))
                        .ifPresent(store::remove);
            case JobAction.CreateDependent create
            when create.dependent().kind() == DependentResource.Kind.CLAIM ->
                create(
                        job,
                        PersistentVolumeClaim.class,
                        Json.text(create.dependent().manifest(create.owner(), () -> new SshKeyPair("", ""))));
            case JobAction.CreateDependent create -> memory.dependentChanged(fact(job, create.dependent()));
            case JobAction.UpdateDependent update -> memory.dependentChanged(fact(job, update.dependent()));
            case JobAction.DeleteDependent delete -> memory.dependentDeleted(delete.stored());
            case JobAction.WriteClaimNames naming -> {
                JsonNode volumes = job.json().at("/spec/volumes").deepCopy();
                naming.names()
                        .forEach((position, name) -> ((ObjectNode) volumes.get(position)).put("volumeClaimName", name));
                store.patch(job, Json.object().set("spec", Json.object().set("volumes", volumes)));
            }
            case JobAction.WriteStatus write -> store.patch(job, Json.object().set("status", write.patch()));
            // A job that has ended stays, for the report.
            case JobAction.DeleteJob _,
                    JobAction.ConfirmJobExists _,
                    JobAction.MarkForwarded _,
                    JobAction.DeleteCommand _ -> {}
        }
    }

    private static DependentResourceFacts fact(KubeObject job, DependentResource dependentResource) {
        return new DependentResourceFacts(
                dependentResource.kind(),
                new ObjectRef(job.namespace(), dependentResource.name(), dependentResource.key()),
                job.ref(),
                dependentResource.digest(),
                false);
    }

    private void create(KubeObject job, Class<? extends HasMetadata> kind, String manifest) {
        store.create(kind, parsed(job, manifest));
    }

    private static ObjectNode parsed(KubeObject job, String manifest) {
        try {
            var object = (ObjectNode) Json.MAPPER.readTree(manifest);
            object.withObjectProperty("metadata").put("namespace", job.namespace());
            return object;
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
