package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodNeeds;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Keeps pods and groups in step with what the watches and the replies say, and notes each gang that is affected. */
public final class Gangs {
    private static final int MAX_SHAPES = 10_000;
    private static final Backoff REFUSALS = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    private final ResourceIndex resources;
    private final Nodes nodes;
    private final Queues queues;
    private final PriorityClasses priorities;
    private final Map<String, Gang> byKey = new LinkedHashMap<>();
    private final Map<String, Member> pods = new HashMap<>();
    private final Map<PodNeeds, Shape> shapes = new HashMap<>();
    private final Set<Gang> changed = new LinkedHashSet<>();
    /** For each namespace whose pods have stopped coming, the gang that showed it. */
    private final Map<String, Gang> stalled = new HashMap<>();

    boolean ganged = true;

    Gangs(ResourceIndex resources, Nodes nodes, Queues queues, PriorityClasses priorities) {
        this.priorities = priorities;
        this.resources = resources;
        this.nodes = nodes;
        this.queues = queues;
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
        Gang gang = gang(group.ref().namespace(), group.ref().name());
        GroupFacts before = gang.facts;
        gang.facts = group;
        gang.reported().observe(group.report());
        if (before == null) {
            resume(gang, group.report().phase(), now);
        }
        if (before == null || !before.terms().equals(group.terms())) {
            applyTerms(gang);
        }
        touch(gang);
    }

    private static void resume(Gang gang, @Nullable PodGroupPhase phase, Instant now) {
        Progress progress = gang.progress();
        progress.grewAt = now;
        progress.admitted = phase != null && phase != PodGroupPhase.PENDING;
        progress.whole = phase == PodGroupPhase.RUNNING || phase == PodGroupPhase.UNKNOWN;
        if (progress.admitted && phase != PodGroupPhase.INQUEUE) {
            gang.forecast().end();
        }
    }

    void remove(ObjectRef group) {
        Gang gang = byKey.get(group.key());
        if (gang != null) {
            stalled.remove(gang.namespace(), gang);
            gang.forgetGroup();
            applyTerms(gang);
            forgetIfEmpty(gang);
        }
    }

    /** Room that was held under other terms is given back, to be won again under these. */
    void applyTerms(Gang gang) {
        GroupFacts.Terms terms = gang.facts == null ? null : gang.facts.terms();
        gang.hold().release();
        gang.minimum = terms != null && ganged ? Minimum.of(terms) : Minimum.ONE;
        gang.minResources = terms == null ? Amounts.NONE : resources.amounts(terms.minResources());
        gang.forecast()
                .plan(
                        terms == null ? List.of() : terms.tasks(),
                        task -> new Slot(
                                task.role(),
                                requireNonNullElse(task.priority(), priorities.valueOf(task.priorityClass())),
                                shape(task.needs())));
        QueueAccount queue = terms == null ? null : queues.named(terms.queue());
        if (!Objects.equals(queue, gang.queue)) {
            gang.book(Balance.ZERO, Map.of());
            gang.queue = queue;
            gang.roster().all().stream()
                    .map(pod -> pod.seat)
                    .filter(Objects::nonNull)
                    .forEach(nodes::recharge);
        }
        touch(gang);
    }

    void update(PodFacts facts, Instant now) {
        Shape shape = shape(facts.needs());
        Member pod = pods.computeIfAbsent(facts.ref().uid(), _ -> new Member(facts, shape));
        Gang before = pod.gang;
        Gang gang = facts.group().isEmpty() && !facts.node().isEmpty()
                ? null
                : gang(facts.ref().namespace(), facts.group());
        Slot slotBefore = pod.slot();
        if (before != null) {
            before.roster().remove(pod);
        }
        pod.facts = facts.sharing(shape.needs());
        pod.shape = shape;
        pod.gang = gang;
        pod.stage = stage(pod, Objects.equals(gang, before) && slotBefore.equals(pod.slot()));
        reseat(pod);
        if (gang != null) {
            gang.roster().add(pod);
            touch(gang);
            if (!gang.equals(before)) {
                gang.forecast().arrive(pod, now);
                gang.progress().grewAt = now;
                if (gang.forecast().exists()) {
                    stalled.remove(gang.namespace());
                }
            }
        }
        if (before != null) {
            forgetIfEmpty(before);
        }
        if (pod.seat != null) {
            releaseHolds(nodes.crowdedOut(pod.seat.node()));
        }
    }

    void releaseHolds(List<Gang> holders) {
        for (Gang holder : holders) {
            holder.hold().release();
            touch(holder);
        }
    }

    private static Stage stage(Member pod, boolean unchanged) {
        return switch (pod.facts.status()) {
            case SUCCEEDED -> Stage.SUCCEEDED;
            case FAILED -> Stage.FAILED;
            case TERMINATING -> Stage.LEAVING;
            case GATED -> Stage.GATED;
            case PENDING, RUNNING -> {
                if (!pod.facts.node().isEmpty()) {
                    yield pod.evicted
                            ? Stage.LEAVING
                            : pod.facts.status() == PodFacts.Status.RUNNING ? Stage.RUNNING : Stage.BOUND;
                }
                // An event from before our bind must not undo it.
                yield pod.stage == Stage.ASSUMED || (unchanged && Stage.UNPLACED.contains(pod.stage))
                        ? pod.stage
                        : Stage.WAITING;
            }
        };
    }

    private void reseat(Member pod) {
        Seat seat = pod.seat;
        if (pod.stage == Stage.ASSUMED || pod.stage.holdsSeat()) {
            return;
        }
        if (!Stage.UNPLACED.contains(pod.stage)) {
            pod.forgetWaiting();
        }
        String node = pod.facts.isFinished() ? "" : pod.facts.node();
        if (seat != null
                && seat.node().name().equals(node)
                && seat.request().equals(pod.shape.request())
                && Objects.equals(seat.gang, pod.gang)) {
            nodes.setHeld(seat, false);
            return;
        }
        if (seat != null) {
            nodes.vacate(seat);
        }
        pod.seat = node.isEmpty() ? null : nodes.occupy(node, pod.shape.request(), pod.gang);
    }

    void removePod(String uid) {
        Member pod = pods.remove(uid);
        if (pod != null && pod.seat != null) {
            nodes.vacate(pod.seat);
        }
        if (pod != null && pod.gang != null) {
            pod.gang.roster().remove(pod);
            forgetIfEmpty(pod.gang);
        }
    }

    void bindRefused(String uid, String cause, Instant now) {
        withGang(uid, (pod, gang) -> {
            if (pod.stage == Stage.ASSUMED) {
                int count = pod.refusal == null ? 1 : pod.refusal.count() + 1;
                pod.refusal = new Member.Refusal(cause, count, now.plus(REFUSALS.after(count)));
                Seat seat = requireNonNull(pod.seat);
                nodes.setHeld(seat, true);
                gang.roster().move(pod, Stage.REFUSED_SEATED);
                releaseHolds(nodes.crowdedOut(seat.node()));
            }
        });
    }

    void evictionFailed(String uid, Instant now) {
        withGang(uid, (pod, _) -> {
            pod.evicted = false;
            update(pod.facts, now);
        });
    }

    void podReportFailed(String uid, Instant now) {
        withGang(uid, (pod, gang) -> {
            if (Stage.UNPLACED.contains(pod.stage)) {
                pod.reported().failed(now);
                gang.roster().unreported().add(pod);
            }
        });
    }

    void groupReportFailed(ObjectRef group, Instant now) {
        Gang gang = byKey.get(group.key());
        if (gang != null) {
            gang.reported().failed(now);
            touch(gang);
        }
    }

    private void withGang(String uid, BiConsumer<Member, Gang> action) {
        Member pod = pods.get(uid);
        if (pod != null && pod.gang != null) {
            touch(pod.gang);
            action.accept(pod, pod.gang);
        }
    }

    private Gang gang(String namespace, String name) {
        return byKey.computeIfAbsent(namespace + "/" + name, _ -> new Gang(namespace, name, nodes));
    }

    private void forgetIfEmpty(Gang gang) {
        touch(gang);
        if (gang.facts == null && gang.roster().isEmpty()) {
            byKey.remove(gang.key());
        }
    }

    /** Shapes compare by value; sharing one instance only saves memory and time. */
    private Shape shape(PodNeeds needs) {
        if (shapes.size() >= MAX_SHAPES) {
            shapes.clear();
        }
        return shapes.computeIfAbsent(needs, _ -> new Shape(needs, resources));
    }
}
