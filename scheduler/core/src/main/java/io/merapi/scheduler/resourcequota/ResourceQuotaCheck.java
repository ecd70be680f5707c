package io.merapi.scheduler.resourcequota;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.resourcequota.QuotaWaiters.Waiter;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps gangs from splitting a ResourceQuota so that none of them gets its minimum. A namespace without a quota costs
 * nothing here.
 *
 * <ol>
 * <li>A gang is enqueued only if its minimum fits beside the pods that exist and those that enqueued gangs are about to
 *     create.
 * <li>An enqueued gang's pods may be refused all the same, as when the quota shrinks. After 10 s the gang is blocked,
 *     with the reason ResourceQuotaSpent. The job controller then deletes its unbound pods, until its whole minimum
 *     fits again.
 * <li>If newer gangs have kept a gang waiting for too long, the quota is kept for it as they end.
 * </ol>
 */
public final class ResourceQuotaCheck {
    /** How far a quota's status may be behind the pods. */
    private static final Duration STATUS_LAG = Duration.ofSeconds(2);

    /**
     * Twice the job controller's longest back-off. Pods that have not been created by then are refused for some other
     * cause.
     */
    private static final Duration EXPECTED_FOR = Duration.ofMinutes(1);

    /** What each gang of a bucket needs of its namespace's quotas. See {@link GangQuotaDemand}. */
    public record QuotaRequest(
            String namespace, Map<ResourceQuotaUsage, Long> minimum, Map<ResourceQuotaUsage, Long> extra)
            implements SchedulingSignature.Part {
        /** Null if no quota stands between the bucket's gangs and being enqueued. */
        public static @Nullable QuotaRequest of(PendingBucket bucket) {
            return bucket.signature().part(QuotaRequest.class);
        }
    }

    private static final class Namespace {
        final NamespaceQuotaUsage usage = new NamespaceQuotaUsage();
        final QuotaWaiters waiters = new QuotaWaiters(usage);
        int gangs;
    }

    private static final class State {
        PodGroupFacts group;
        final Map<String, ResourceQuotaUsage> seen = new HashMap<>();

        /** The pods that its minimum lacks, and since when that has not changed. Empty until the gang is enqueued. */
        Map<ResourceQuotaUsage, Long> lacking = Map.of();

        Instant lackingSince = Instant.MIN;
        boolean blocked;

        State(PodGroupFacts group) {
            this.group = group;
        }
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final Map<String, Namespace> namespaces = new HashMap<>();
    private final Map<Gang, State> states = new HashMap<>();
    private final Map<String, List<ResourceQuotaFacts>> specs = new HashMap<>();
    private final Set<String> changed = new LinkedHashSet<>();

    public ResourceQuotaCheck(ClusterCache cache, Framework framework, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
    }

    /**
     * Records what each task's pods count for while they still wait. The cache keeps too little of a bound pod for
     * that.
     */
    public void observePods(Gang gang) {
        PodGroupFacts group = gang.facts();
        State state = states.get(gang);
        boolean applies = group != null && !quotas(gang.namespace()).isEmpty();
        if (state != null
                && (!applies || !state.group.ref().equals(requireNonNull(group).ref()))) {
            forget(gang);
            state = null;
        }
        if (group == null || !applies) {
            return;
        }
        if (state == null) {
            state = begin(gang, group);
        } else if (!state.group.spec().equals(group.spec())) {
            state.seen.clear();
        }
        state.group = group;
        for (var waiting : gang.pods().waiting().values()) {
            PodFacts pod = waiting.first().facts();
            state.seen.put(
                    pod.role(),
                    ResourceQuotaUsage.ofPod(
                            pod.requirements().requests(), pod.quotaAttributes(), pod.priorityClass(), false));
        }
    }

    private State begin(Gang gang, PodGroupFacts group) {
        var state = new State(group);
        // If an earlier scheduler blocked the gang, no pods are being created for it.
        state.blocked =
                gang.lifecycle().isEnqueued() && group.status().hasReason(WaitReason.Code.RESOURCE_QUOTA.wire());
        if (state.blocked) {
            gang.expectedPods().end();
        }
        states.put(gang, state);
        namespaces.computeIfAbsent(gang.namespace(), _ -> new Namespace()).gangs++;
        return state;
    }

    private void forget(Gang gang) {
        Namespace namespace = requireNonNull(namespaces.get(gang.namespace()));
        namespace.usage.put(gang, null);
        namespace.waiters.put(gang, null, false, false);
        states.remove(gang);
        changed.add(gang.namespace());
        if (--namespace.gangs == 0) {
            namespaces.remove(gang.namespace());
        }
    }

    /**
     * What the gang needs in order to be enqueued, or null if no quota applies. An owner that already creates pods does
     * not wait to be enqueued, so that gives null too.
     */
    public @Nullable QuotaRequest requestOf(Gang gang) {
        State state = states.get(gang);
        if (state == null
                || gang.lifecycle().isEnqueued()
                || (!gang.expectedPods().isVcjob() && !gang.pods().isEmpty())) {
            return null;
        }
        GangQuotaDemand demand = demand(gang, state);
        Map<ResourceQuotaUsage, Long> whole = GangQuotaDemand.sum(demand.minimum(), demand.later());
        // A job that is larger than the quota can still run if its tasks run one after another.
        Map<ResourceQuotaUsage, Long> minimum =
                NamespaceQuotaUsage.neverFit(quotas(gang.namespace()), whole) ? demand.minimum() : whole;
        return minimum.isEmpty() ? null : new QuotaRequest(gang.namespace(), minimum, demand.extra());
    }

    /** Why the bucket's first gang may not be enqueued, or null if it may. */
    public @Nullable WaitReason check(PendingBucket bucket, QuotaRequest quotaRequest) {
        Namespace namespace = namespaces.get(quotaRequest.namespace());
        if (namespace == null) {
            return null;
        }
        Waiter keptFor = namespace.waiters.keptFor();
        PendingBucket keptIn = keptFor == null ? null : schedulingQueue.bucketOf(keptFor.gang());
        boolean yields = keptFor != null
                && !bucket.equals(keptIn)
                && (keptIn == null || !bucket.user().isAheadOf(keptIn.user()))
                && keptFor.priority() >= bucket.firstKey().priority();
        Map<ResourceQuotaUsage, Long> kept = yields ? requireNonNull(keptFor).minimum() : Map.of();
        Collection<ResourceQuotaFacts> quotas = quotas(quotaRequest.namespace());
        WaitReason reason = namespace.usage.shortage(quotas, quotaRequest.minimum(), Map.of());
        if (reason != null) {
            return reason;
        }
        reason = namespace.usage.shortage(quotas, quotaRequest.minimum(), kept);
        if (reason != null) {
            return new WaitReason(reason.code(), reason.message() + "; some is kept for a gang that has waited long");
        }
        // If not all of its pods fit, its extra ones would race with the minimum of another gang whose pods are being
        // created.
        boolean races = !namespace.usage.expecting().isEmpty()
                && namespace.usage.shortage(
                                quotas, GangQuotaDemand.sum(quotaRequest.minimum(), quotaRequest.extra()), Map.of())
                        != null;
        return races
                ? new WaitReason(
                        WaitReason.Code.RESOURCE_QUOTA,
                        "not all of its pods fit in the ResourceQuota, and the pods of another gang are being created first")
                : null;
    }

    public boolean neverFits(QuotaRequest quotaRequest) {
        return NamespaceQuotaUsage.neverFit(quotas(quotaRequest.namespace()), quotaRequest.minimum());
    }

    /**
     * Brings the gang's part of the namespace's usage up to date. Returns why it waits, if it is enqueued and blocked.
     */
    public @Nullable WaitReason reconcile(Gang gang, CurrentCycle cycle) {
        State state = states.get(gang);
        if (state == null) {
            return null;
        }
        Namespace namespace = requireNonNull(namespaces.get(gang.namespace()));
        Collection<ResourceQuotaFacts> quotas = quotas(gang.namespace());
        GangQuotaDemand demand = demand(gang, state);
        boolean active = gang.lifecycle().isEnqueued()
                && !gang.isCompleted()
                && !gang.pods().hasDriverEnded();
        Map<ResourceQuotaUsage, Long> lacking = active ? demand.minimum() : Map.of();
        if (!lacking.equals(state.lacking)) {
            state.lacking = lacking;
            state.lackingSince = cycle.now();
        }
        state.blocked = !lacking.isEmpty() && (state.blocked || isRefused(gang, state, cycle));
        boolean expected = active
                && !state.blocked
                && (lacking.isEmpty() || !cycle.isDue(state.lackingSince.plus(EXPECTED_FOR), gang));
        var entry = new NamespaceQuotaUsage.Entry(
                state.group.created(),
                demand.existing(),
                expected ? lacking : Map.of(),
                expected ? demand.extra() : Map.of(),
                !demand.existing().isEmpty()
                        && !cycle.isDue(gang.lifecycle().lastGrewAt().plus(STATUS_LAG), gang));
        boolean changedUsage = namespace.usage.put(gang, entry);

        WaitReason reason = GangQueueingState.of(gang).waitReason();
        QuotaRequest quotaRequest =
                reason != null && reason.code() == WaitReason.Code.RESOURCE_QUOTA ? requestOf(gang) : null;
        Map<ResourceQuotaUsage, Long> awaited =
                quotaRequest != null ? quotaRequest.minimum() : state.blocked ? lacking : Map.of();
        Waiter waiter = awaited.isEmpty()
                ? null
                : new Waiter(gang, cache.gangs().priority(gang), state.group.created(), awaited);
        boolean starving =
                waiter != null && !NamespaceQuotaUsage.neverFit(quotas, awaited) && mayKeepQuota(gang, state, cycle);
        if (namespace.waiters.put(gang, waiter, state.blocked, starving) || changedUsage) {
            changed.add(gang.namespace());
        }
        return state.blocked ? blockedWait(gang, lacking, quotas) : null;
    }

    /**
     * Whether the quota is refusing its pods. A group that is not a vcjob's and has no waiting pods may be idle, like a
     * suspended RayCluster, so it does not count.
     */
    private boolean isRefused(Gang gang, State state, CurrentCycle cycle) {
        return (gang.expectedPods().isVcjob() || gang.pods().count(PodStage.WAITING) > 0)
                && cycle.isDue(state.lackingSince.plus(ExpectedPods.TIMEOUT), gang)
                && gang.expectedPods().outstanding().isEmpty()
                && NamespaceQuotaUsage.areRefused(quotas(gang.namespace()), state.lacking);
    }

    /** The message names no amount, because that changes as the gang's pods are deleted. */
    private static WaitReason blockedWait(
            Gang gang, Map<ResourceQuotaUsage, Long> lacking, Collection<ResourceQuotaFacts> quotas) {
        ResourceQuotaFacts spent = quotas.stream()
                .filter(quota -> NamespaceQuotaUsage.areRefused(Set.of(quota), lacking))
                .findFirst()
                .or(() -> quotas.stream()
                        .filter(quota -> lacking.keySet().stream().anyMatch(quota::covers))
                        .findFirst())
                .orElse(quotas.iterator().next());
        return new WaitReason(
                WaitReason.Code.RESOURCE_QUOTA,
                "too little is left of ResourceQuota \"" + spent.ref().name() + "\" for the gang's minimum of "
                        + gang.minimum().total()
                        + (gang.expectedPods().isVcjob()
                                ? "; it gives back its unbound pods until all of that fits"
                                : ""));
    }

    private boolean mayKeepQuota(Gang gang, State state, CurrentCycle cycle) {
        Duration starvationThreshold = framework.starvationThreshold(gang.annotations());
        Instant start = state.blocked
                ? state.lackingSince.plus(gang.isPartial() ? Duration.ZERO : starvationThreshold)
                : state.group.created().plus(starvationThreshold);
        return QuotaWaiters.mayKeepQuota(gang, start, starvationThreshold, cycle);
    }

    /** Called with the namespaces in which a quota has changed, if only in its status. */
    public void quotasChanged(List<String> names) {
        Set<String> edited = new HashSet<>();
        for (String name : names) {
            List<ResourceQuotaFacts> now =
                    quotas(name).stream().map(ResourceQuotaFacts::withoutUsage).toList();
            if (!now.equals(now.isEmpty() ? specs.remove(name) : specs.put(name, now))) {
                edited.add(name);
            }
            Namespace namespace = namespaces.get(name);
            if (namespace != null) {
                changed.add(name);
                // The pods that these gangs are about to create may be refused now.
                namespace.usage.expecting().forEach(cache.gangs()::markDirty);
            }
        }
        if (!edited.isEmpty()) {
            cache.gangs().all().stream()
                    .filter(gang -> edited.contains(gang.namespace()))
                    .forEach(cache.gangs()::markDirty);
        }
    }

    /**
     * Offers freed quota to the blocked gangs, and then requeues the buckets that wait for it. Returns true if a gang
     * must be reconciled first.
     */
    public boolean offerFreedQuota(CurrentCycle cycle) {
        if (changed.isEmpty()) {
            return false;
        }
        for (String name : changed) {
            Namespace namespace = namespaces.get(name);
            if (namespace != null) {
                namespace.waiters.chooseKeptFor(quotas(name));
                if (unblockOne(name, namespace, cycle)) {
                    return true;
                }
            }
        }
        schedulingQueue.activate(bucket -> {
            QuotaRequest quotaRequest = QuotaRequest.of(bucket);
            // Freed capacity never requeues a bucket that fits no node. If it now lacks quota, it must be given that
            // reason, so that it is enqueued when quota is freed.
            return quotaRequest != null
                    && changed.contains(quotaRequest.namespace())
                    && (bucket.waitsFor(WaitReason.Code.RESOURCE_QUOTA)
                            || (bucket.isUnresolvable() && check(bucket, quotaRequest) != null));
        });
        changed.clear();
        return false;
    }

    /** Unblocks one gang at a time, so that its pods are counted before the next gang is judged. */
    private boolean unblockOne(String name, Namespace namespace, CurrentCycle cycle) {
        Gang gang = namespace.waiters.nextToUnblock(quotas(name));
        if (gang != null) {
            State state = requireNonNull(states.get(gang));
            state.blocked = false;
            state.lackingSince = cycle.now();
            cache.gangs().markDirty(gang);
        }
        return gang != null;
    }

    private GangQuotaDemand demand(Gang gang, State state) {
        return GangQuotaDemand.of(gang, state.seen, quotas(gang.namespace()), cache.priorities());
    }

    private Collection<ResourceQuotaFacts> quotas(String namespace) {
        return cache.quotas().in(namespace);
    }
}
