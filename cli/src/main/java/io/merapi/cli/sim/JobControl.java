package io.merapi.cli.sim;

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
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.LostPod;
import io.merapi.cli.state.Work;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Outcome;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.job.JobAction;
import io.merapi.controller.core.job.JobMemory;
import io.merapi.controller.core.job.JobPlan;
import io.merapi.controller.core.job.JobView;
import io.merapi.controller.core.job.NodeState;
import io.merapi.controller.core.job.PodFact;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
import io.merapi.controller.core.plugins.SshKeys;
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
    private final JobView.Surroundings surroundings;
    private final Map<String, JobMemory> memories = new LinkedHashMap<>();
    private final Timetable due = new Timetable();

    /** By job, the creations that a ResourceQuota has refused. They are tried again when a quota changes, and not every 30 s for days. */
    private final Map<String, List<JobAction>> refused = new LinkedHashMap<>();

    JobControl(Store store, Quotas quotas) {
        this.quotas = quotas;
        this.store = store;
        this.surroundings = new JobView.Surroundings(
                new HashMap<>(),
                new HashMap<>(),
                new HashMap<>(),
                new HashSet<>(),
                this::nodeState,
                _ -> false,
                Set.copyOf(store.setup().schedulerNames()));
        for (Class<? extends HasMetadata> kind :
                List.of(Queue.class, GpuKind.class, PriorityClass.class, PersistentVolumeClaim.class)) {
            store.all(kind).forEach(item -> surround(item, true));
        }
        store.all(Job.class).stream().filter(this::mayBeBehind).forEach(job -> wake(job.key()));
    }

    private NodeState nodeState(String name) {
        return store.find(Node.class, name)
                .map(node -> LostPod.isUnreachable(node) ? NodeState.UNREACHABLE : NodeState.REACHABLE)
                .orElse(NodeState.MISSING);
    }

    /** Whether the real controller may have had something to do for it when the snapshot was taken. */
    private boolean mayBeBehind(Item job) {
        if (job.json().at("/status/terminating").asInt() > 0) {
            return true;
        }
        return Work.ofJob(job, null).waiting()
                && store.ownedBy(job.key()).stream()
                        .noneMatch(part -> part.kind() == PodGroup.class
                                && (part.text("/status/phase").equals(PodGroupPhase.PENDING.wire())
                                        || part.text("/status/conditions/0/reason")
                                                .equals(job.text("/status/state/reason"))));
    }

    @Override
    public void saw(Store.Event event) {
        Item item = event.latest();
        boolean exists = event.after() != null;
        if (item.kind() == Job.class && !exists) {
            memories.remove(item.key());
            refused.remove(item.key());
        } else if (item.kind() == ResourceQuota.class) {
            List.copyOf(refused.keySet()).stream()
                    .filter(job -> job.startsWith(item.namespace() + "/"))
                    .forEach(job -> requireNonNull(refused.remove(job)).forEach(wake(job)::neverSent));
        } else if (item.kind() == Job.class) {
            wake(item.key());
        } else if (item.kind() == Pod.class || item.kind() == PodGroup.class) {
            item.jobKey().ifPresent(job -> tell(wake(job), item, exists));
        } else {
            surround(item, exists);
        }
    }

    private JobMemory wake(String job) {
        due.set(job, store.now());
        return memories.computeIfAbsent(job, _ -> {
            var memory = new JobMemory();
            store.ownedBy(job).forEach(item -> tell(memory, item, true));
            return memory;
        });
    }

    private static void tell(JobMemory memory, Item item, boolean exists) {
        if (item.kind() == PodGroup.class) {
            item.as(PodGroup.class).map(GroupFact::of).ifPresent(exists ? memory::groupChanged : memory::groupDeleted);
        } else if (item.kind() == Pod.class && exists) {
            item.as(Pod.class).flatMap(PodFact::of).ifPresent(memory::podChanged);
        } else if (item.kind() == Pod.class) {
            memory.podDeleted(item.name());
        }
    }

    private void surround(Item item, boolean exists) {
        String name = item.name();
        if (item.kind() == Queue.class) {
            surroundings
                    .queues()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? item.as(Queue.class).map(QueueFact::of).orElse(null)
                                    : null);
            wakeIf(memory -> memory.queueChanged(name));
        } else if (item.kind() == GpuKind.class) {
            surroundings
                    .gpuKinds()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? item.as(GpuKind.class)
                                            .map(GpuKind::getSpec)
                                            .orElse(null)
                                    : null);
            wakeIf(JobMemory::gpuKindChanged);
        } else if (item.kind() == PriorityClass.class) {
            surroundings
                    .priorities()
                    .compute(
                            name,
                            (_, _) -> exists
                                    ? Integer.valueOf(item.json().path("value").asInt())
                                    : null);
        } else if (item.kind() == PersistentVolumeClaim.class && exists) {
            surroundings.claims().add(item.key());
            wakeIf(memory -> memory.claimChanged(name, false));
        }
    }

    private void wakeIf(Predicate<JobMemory> concerned) {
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
                        JobMemory memory = wake(key);
                        JobPlan plan = memory.plan(typed, surroundings, store.now());
                        due.set(key, plan.actions().isEmpty() ? plan.wakeAt() : store.now());
                        for (JobAction action : plan.withdrawn()) {
                            if (refused.containsKey(key) && refused.get(key).remove(action)) {
                                memory.neverSent(action);
                                due.set(key, store.now());
                            }
                        }
                        for (JobAction action : plan.actions()) {
                            if (action instanceof JobAction.CreatePod pod
                                    && quotas.existIn(job.namespace())
                                    && !quotas.admit(new Item(
                                            Pod.class, parsed(job, pod.mould().manifest(pod.index()))))) {
                                refused.computeIfAbsent(key, _ -> new ArrayList<>())
                                        .add(action);
                                continue;
                            }
                            memory.answered(job.uid(), action, Outcome.ACCEPTED, store.now());
                            carryOut(job, memory, action);
                        }
                    }));
        }
    }

    @Override
    public Optional<Instant> wakeAt() {
        return due.next();
    }

    private void carryOut(Item job, JobMemory memory, JobAction action) {
        switch (action) {
            case JobAction.CreateGroup(PodGroup group) -> create(job, PodGroup.class, Json.text(group));
            case JobAction.UpdateGroup update ->
                store.find(PodGroup.class, update.group()).ifPresent(group -> store.patch(group, update.patch()));
            case JobAction.DeleteGroup delete ->
                store.find(PodGroup.class, delete.group()).ifPresent(store::remove);
            case JobAction.CreatePod pod -> create(job, Pod.class, pod.mould().manifest(pod.index()));
            case JobAction.DeletePod(PodFact pod) ->
                store.find(Pod.class, Item.key(job.namespace(), pod.name())).ifPresent(store::terminate);
            case JobAction.ForceDeletePod pod ->
                store.find(Pod.class, Item.key(job.namespace(), pod.name())).ifPresent(store::remove);
            case JobAction.CreateCompanion create
            when create.companion().kind() == Companion.Kind.CLAIM ->
                create(
                        job,
                        PersistentVolumeClaim.class,
                        Json.text(create.companion().manifest(create.owner(), () -> new SshKeys("", ""))));
            case JobAction.CreateCompanion create -> memory.companionChanged(fact(job, create.companion()));
            case JobAction.UpdateCompanion update -> memory.companionChanged(fact(job, update.companion()));
            case JobAction.DeleteCompanion delete -> memory.companionDeleted(delete.stored());
            case JobAction.NameClaims naming -> {
                JsonNode volumes = job.json().at("/spec/volumes").deepCopy();
                naming.names()
                        .forEach((position, name) -> ((ObjectNode) volumes.get(position)).put("volumeClaimName", name));
                store.patch(job, Json.object().set("spec", Json.object().set("volumes", volumes)));
            }
            case JobAction.WriteStatus write -> store.patch(job, Json.object().set("status", write.patch()));
            // A job that has ended stays, for the report.
            case JobAction.DeleteJob _,
                    JobAction.ConfirmJob _,
                    JobAction.MarkForwarded _,
                    JobAction.DeleteCommand _ -> {}
        }
    }

    private static CompanionFact fact(Item job, Companion companion) {
        return new CompanionFact(
                companion.kind(),
                new ObjectRef(job.namespace(), companion.name(), companion.key()),
                job.ref(),
                companion.digest(),
                false);
    }

    private void create(Item job, Class<? extends HasMetadata> kind, String manifest) {
        store.create(kind, parsed(job, manifest));
    }

    private static ObjectNode parsed(Item job, String manifest) {
        try {
            var object = (ObjectNode) Json.MAPPER.readTree(manifest);
            object.withObjectProperty("metadata").put("namespace", job.namespace());
            return object;
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
