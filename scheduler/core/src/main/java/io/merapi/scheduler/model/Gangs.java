package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.api.QuotaScopes;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.gpu.GpuModel;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Arrangement;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.facts.PodNeeds;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.facts.StartedWith;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps gangs in step with their groups, and notes each one that is affected by anything. */
public final class Gangs {
    private final ResourceIndex resources;
    private final Shapes shapes;
    private final Seats seats;
    private final Queues queues;
    private final PriorityClasses priorities;
    private final Map<String, Gang> byKey = new LinkedHashMap<>();
    private long edits;
    private final Set<Gang> changed = new LinkedHashSet<>();
    /** For each namespace whose pods have stopped coming, the gang that showed it. */
    private final Map<String, Gang> stalled = new HashMap<>();

    private final Set<Gang> reshaped = new LinkedHashSet<>();
    private final Set<Gang> requeued = new LinkedHashSet<>();
    private final GpuKinds gpuKinds;
    boolean ganged = true;

    Gangs(
            ResourceIndex resources,
            Shapes shapes,
            Seats seats,
            Queues queues,
            PriorityClasses priorities,
            GpuKinds gpuKinds) {
        this.gpuKinds = gpuKinds;
        this.resources = resources;
        this.shapes = shapes;
        this.seats = seats;
        this.queues = queues;
        this.priorities = priorities;
    }

    long edits() {
        return edits;
    }

    public int priority(Gang gang) {
        return gang.priority().value();
    }

    /** Fixes the priority of a gang that has begun to run, and frees that of one which has stopped. */
    public void followPriority(Gang gang) {
        int before = priority(gang);
        gang.priority().follow();
        edits += priority(gang) == before ? 0 : 1;
    }

    /** Says whether that changed anything. An empty cause goes with no limit. */
    public boolean limitPriority(Gang gang, int most, String cause) {
        boolean changes = gang.priority().limitTo(most, cause);
        if (changes) {
            edits++;
            touch(gang);
        }
        return changes;
    }

    /**
     * Whoever may write a group can write this note too. So it is read only when the scheduler starts, and its priority is ignored where a
     * ResourceQuota limits the classes that a group may have.
     */
    static void resumeStart(Gang gang, Collection<QuotaFacts> quotas) {
        GroupFacts group = gang.facts;
        StartedWith note = group == null ? null : group.report().startedWith();
        if (group == null || note == null) {
            return;
        }
        gang.startedMinimum().resume(note, group.report().running());
        if (note.priority() != null && quotas.stream().noneMatch(quota -> quota.hasScope(QuotaScopes.PRIORITY_CLASS))) {
            gang.priority().resume(note.priority());
        }
    }

    public Collection<Gang> all() {
        return byKey.values();
    }

    /** Asks for a gang to be looked at again. */
    public void touch(Gang gang) {
        changed.add(gang);
    }

    /** The gang's forecast pods did not come. Until some do, those of its namespace are not waited for: its quota may be spent. */
    public void stall(Gang gang) {
        stalled.put(gang.namespace(), gang);
    }

    public boolean isStalled(String namespace) {
        return stalled.containsKey(namespace);
    }

    public List<Gang> takeChanged() {
        var taken = List.copyOf(changed);
        changed.clear();
        return taken;
    }

    void update(GroupFacts group, Instant now) {
        Gang gang = named(group.ref().namespace(), group.ref().name());
        GroupFacts before = gang.facts;
        List<Arrangement.Division> divisions = gang.arrangement().divisions();
        gang.facts = group;
        gang.reported().observe(group.report());
        if (before == null) {
            resume(gang, group.report().phase(), now);

            if (!group.report().gpus().equals(GpuChoice.NONE)) {
                gang.gpus = gang.gpus.with(group.report().gpus());
                reshaped.add(gang);
            }
        }
        if (before == null || !before.terms().equals(group.terms())) {
            applyTerms(gang);
        }
        touch(gang);
        if (!divisions.equals(gang.arrangement().divisions())) {
            reshaped.add(gang);
        }
    }

    /** The pods whose sub-groups, architectures or kinds of GPU may have changed since the last call. */
    List<Member> takeReshaped() {
        List<Member> pods =
                reshaped.stream().flatMap(gang -> gang.roster().all().stream()).toList();
        reshaped.clear();
        return pods;
    }

    /** The pods of the gangs whose queue has changed since the last call. */
    List<Member> takeRequeued() {
        List<Member> pods =
                requeued.stream().flatMap(gang -> gang.roster().all().stream()).toList();
        requeued.clear();
        return pods;
    }

    /** Whoever may write a group can write the note, so it is believed only at the start, and for no longer than the group has existed. */
    void resumeHold(Gang gang, Instant now) {
        HoldNote note = gang.facts == null ? null : gang.facts.report().hold();
        if (note != null && !note.since().isAfter(now)) {
            switch (note.cause()) {
                case EVICTION -> gang.progress().takeover = new Takeover(note.since());
                case BACKFILL -> gang.progress().loan = note;
                case RESERVATION ->
                    gang.progress().reserving =
                            note.notBefore(requireNonNull(gang.facts).created());
            }
        }
    }

    private static void resume(Gang gang, @Nullable PodGroupPhase phase, Instant now) {
        Progress progress = gang.progress();
        progress.grewAt = now;
        progress.admitted = phase != null && phase != PodGroupPhase.PENDING;
        progress.hasRun = phase == PodGroupPhase.UNKNOWN;
        progress.whole = phase == PodGroupPhase.RUNNING || progress.hasRun;
        if (progress.admitted && phase != PodGroupPhase.INQUEUE) {
            gang.forecast().end();
        }
    }

    void remove(ObjectRef group) {
        Gang gang = byKey.get(group.key());
        if (gang == null) {
            return;
        }
        if (!gang.arrangement().divisions().isEmpty() || !gang.gpus.equals(GpuTasks.NONE)) {
            reshaped.add(gang);
        }
        stalled.remove(gang.namespace(), gang);
        gang.forgetGroup();
        applyTerms(gang);
        forgetIfEmpty(gang);
    }

    /** Room that was held under other terms is given back, to be won again under these. */
    void applyTerms(Gang gang) {
        GroupFacts.Terms terms = gang.facts == null ? null : gang.facts.terms();
        edits++;
        gang.hold().releaseAll();
        gang.minimum = terms != null && ganged ? Minimum.of(terms) : Minimum.ONE;
        gang.startedMinimum().compare();
        gang.minResources = terms == null ? Amounts.NONE : resources.amounts(terms.minResources());
        QueueAccount queue = terms == null ? null : queues.named(terms.queue());
        Architectures architectures = architectures(terms, queue);
        if (!architectures.names().equals(gang.architectures.names())) {
            reshaped.add(gang);
        }
        gang.architectures = architectures;
        plan(gang, terms == null ? List.of() : terms.tasks());
        String queueName = terms == null ? "" : terms.queue();
        if (!Objects.equals(queue, gang.queue) || !queueName.equals(gang.queueName)) {
            gang.bookNothing();
            if (gang.queue != null) {
                gang.queue.seat(gang, false);
            }
            gang.queue = queue;
            gang.queueName = queueName;
            requeued.add(gang);
        }
        touch(gang);
    }

    private static Architectures architectures(GroupFacts.@Nullable Terms terms, @Nullable QueueAccount queue) {
        Architectures said = terms == null ? Architectures.UNSAID : terms.architectures();
        for (QueueAccount each = queue; each != null; each = each.parent) {
            said = said.or(each.terms().manners().architectures());
        }
        return said;
    }

    private void plan(Gang gang, List<GroupFacts.PlannedTask> tasks) {
        List<Slot> slots = new ArrayList<>();
        Map<String, GpuTasks.Task> gpuTasks = new LinkedHashMap<>();
        for (GroupFacts.PlannedTask task : tasks) {
            int priority = requireNonNullElse(task.priority(), priorities.valueOf(task.priorityClass()));
            PodNeeds needs = task.needs().on(gang.architectures.names());
            GpuRequest request = task.gpu();
            if (request == null) {
                slots.add(new Slot(task.role(), priority, shapes.of(needs), Bonds.NONE));
                gang.noteImages(task.role(), task.images());
            } else {
                List<GpuModel> models = request.among(gpuKinds.models());
                models.forEach(model -> slots.add(
                        new Slot(task.role(), priority, shapes.of(needs.withGpus(request, model)), Bonds.NONE)));
                gpuTasks.put(
                        task.role(),
                        new GpuTasks.Task(
                                task.replicas(),
                                request,
                                models.stream().map(GpuModel::name).toList()));
            }
        }
        if (!gpuTasks.isEmpty() || !gang.gpus.byRole().isEmpty()) {
            gang.gpus = new GpuTasks(gpuTasks, gang.gpus.choice());
        }
        gang.forecast().plan(tasks.size(), slots);
        tasks.forEach(task -> gang.forecast()
                .size(
                        task.role(),
                        gpuTasks.containsKey(task.role())
                                ? gang.gpus.sizes(task.role())
                                : Map.of(task.needs().hardware().gpuKind(), task.replicas())));
    }

    void podArrived(Gang gang, Member pod, Instant now) {
        if (gang.roster().count(Stage.PLACED) > 0
                && pod.facts.node().isEmpty()
                && !gang.forecast().outstanding().containsKey(pod.lot())) {
            gang.growth().podArrived();
        }
        gang.forecast().arrive(pod, now);
        gang.noteImages(pod.facts.role(), pod.facts.images());
        gang.progress().grewAt = now;
        if (gang.forecast().exists()) {
            stalled.remove(gang.namespace());
        }
    }

    public void releaseHolds(List<Gang> holders) {
        for (Gang holder : holders) {
            holder.hold().releaseAll();
            touch(holder);
        }
    }

    void groupRead(Change.GroupRead read, Instant now) {
        Gang gang = byKey.get(read.group().key());
        if (gang != null) {
            gang.growth()
                    .answered(
                            read.arrivals(),
                            gang.facts != null && gang.facts.terms().equals(read.terms()),
                            now);
            touch(gang);
        }
    }

    void groupReportFailed(ObjectRef group, Instant now) {
        Gang gang = byKey.get(group.key());
        if (gang != null) {
            gang.reported().failed(now);
            touch(gang);
        }
    }

    Gang named(String namespace, String name) {
        return byKey.computeIfAbsent(namespace + "/" + name, _ -> new Gang(namespace, name, seats, priorities));
    }

    void forgetIfEmpty(Gang gang) {
        touch(gang);
        if (gang.facts == null && gang.roster().isEmpty()) {
            byKey.remove(gang.key());
        }
    }
}
