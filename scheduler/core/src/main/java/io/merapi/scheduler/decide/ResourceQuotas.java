package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.decide.QuotaWaiters.Waiter;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.facts.QuotaUsage;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Forecast;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plugins.Policy;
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
 * Keeps gangs from splitting a ResourceQuota so that none of them gets its minimum. A namespace without a quota costs nothing here.
 *
 * <ol>
 *   <li>A gang is admitted only if its minimum fits beside the pods that exist and those that admitted gangs are about to get.
 *   <li>An admitted gang may be refused pods all the same, as when the quota shrinks. After 10 s it is blocked: it reads
 *       ResourceQuotaSpent, on which the job controller deletes its unbound pods, until its whole minimum fits again.
 *   <li>A gang that newer gangs have kept waiting for too long has the quota kept for it as they end.
 * </ol>
 */
final class ResourceQuotas {
    /** How far a quota's status may be behind the pods. */
    private static final Duration STATUS_LAG = Duration.ofSeconds(2);

    /** Twice the longest pause between the controller's tries. Pods that have not come by then are refused for some other cause. */
    private static final Duration EXPECTED_FOR = Duration.ofMinutes(1);

    /** What the gangs of a line need of their namespace's quotas. See {@link QuotaDemand}. */
    record Ask(String namespace, Map<QuotaUsage, Long> minimum, Map<QuotaUsage, Long> extra) {}

    private static final class Namespace {
        final QuotaAccount account = new QuotaAccount();
        final QuotaWaiters waiters = new QuotaWaiters(account);
        int gangs;
    }

    private static final class State {
        GroupFacts group;
        final Map<String, QuotaUsage> seen = new HashMap<>();

        /** The pods that its minimum lacks, and since when that has not changed. Empty until it is admitted. */
        Map<QuotaUsage, Long> lacking = Map.of();

        Instant lackingSince = Instant.MIN;
        boolean blocked;

        State(GroupFacts group) {
            this.group = group;
        }
    }

    private final Cluster cluster;
    private final Policy policy;
    private final Lines lines;
    private final Map<String, Namespace> namespaces = new HashMap<>();
    private final Map<Gang, State> states = new HashMap<>();
    private final Map<String, List<QuotaFacts>> specs = new HashMap<>();
    private final Set<String> changed = new LinkedHashSet<>();

    ResourceQuotas(Cluster cluster, Policy policy, Lines lines) {
        this.cluster = cluster;
        this.policy = policy;
        this.lines = lines;
    }

    /** Learns from the gang's pods while they still wait: those that are bound no longer say all that a quota counts. */
    void observe(Gang gang) {
        GroupFacts group = gang.facts();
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
        } else if (!state.group.terms().equals(group.terms())) {
            state.seen.clear();
        }
        state.group = group;
        for (var waiting : gang.roster().waiting().values()) {
            PodFacts pod = waiting.first().facts();
            state.seen.put(
                    pod.role(), QuotaUsage.ofPod(pod.needs().requests(), pod.quota(), pod.priorityClass(), false));
        }
    }

    private State begin(Gang gang, GroupFacts group) {
        var state = new State(group);
        // An earlier scheduler blocked it, so no pods are on their way.
        state.blocked = gang.progress().admitted && group.report().says(Wait.Reason.RESOURCE_QUOTA.word());
        if (state.blocked) {
            gang.forecast().end();
        }
        states.put(gang, state);
        namespaces.computeIfAbsent(gang.namespace(), _ -> new Namespace()).gangs++;
        return state;
    }

    private void forget(Gang gang) {
        Namespace namespace = requireNonNull(namespaces.get(gang.namespace()));
        namespace.account.put(gang, null);
        namespace.waiters.put(gang, null, false, false);
        states.remove(gang);
        changed.add(gang.namespace());
        if (--namespace.gangs == 0) {
            namespaces.remove(gang.namespace());
        }
    }

    /** Null if no quota stands between the gang and its admission. An owner that has begun to create pods does not wait for that. */
    @Nullable
    Ask ask(Gang gang) {
        State state = states.get(gang);
        if (state == null
                || gang.progress().admitted
                || (!gang.forecast().exists() && !gang.roster().isEmpty())) {
            return null;
        }
        QuotaDemand demand = demand(gang, state);
        Map<QuotaUsage, Long> whole = QuotaDemand.sum(demand.minimum(), demand.later());
        // A job that is larger than the quota can still run if its tasks follow each other.
        Map<QuotaUsage, Long> minimum =
                QuotaAccount.neverFit(quotas(gang.namespace()), whole) ? demand.minimum() : whole;
        return minimum.isEmpty() ? null : new Ask(gang.namespace(), minimum, demand.extra());
    }

    /** Null if the line's first gang may be admitted. */
    @Nullable
    Wait against(Line line, Ask ask) {
        Namespace namespace = namespaces.get(ask.namespace());
        if (namespace == null) {
            return null;
        }
        Waiter keptFor = namespace.waiters.keptFor();
        boolean yields = keptFor != null
                && !line.equals(lines.of(keptFor.gang()))
                && keptFor.priority() >= line.standing().priority();
        Map<QuotaUsage, Long> kept = yields ? requireNonNull(keptFor).minimum() : Map.of();
        Collection<QuotaFacts> quotas = quotas(ask.namespace());
        Wait wait = namespace.account.shortage(quotas, ask.minimum(), Map.of());
        if (wait != null) {
            return wait;
        }
        wait = namespace.account.shortage(quotas, ask.minimum(), kept);
        if (wait != null) {
            return new Wait(wait.reason(), wait.message() + "; some is kept for a gang that has waited long");
        }
        // Its extra pods would race with the minimum of another gang.
        boolean races = !namespace.account.expecting().isEmpty()
                && namespace.account.shortage(quotas, QuotaDemand.sum(ask.minimum(), ask.extra()), Map.of()) != null;
        return races
                ? new Wait(
                        Wait.Reason.RESOURCE_QUOTA,
                        "not all of its pods fit in the ResourceQuota, and the pods of another gang are being created first")
                : null;
    }

    boolean neverFits(Ask ask) {
        return QuotaAccount.neverFit(quotas(ask.namespace()), ask.minimum());
    }

    /** Brings the gang's part of the account up to date. Returns why it waits, if it is admitted and blocked. */
    @Nullable
    Wait follow(Gang gang, Round round) {
        State state = states.get(gang);
        if (state == null) {
            return null;
        }
        Namespace namespace = requireNonNull(namespaces.get(gang.namespace()));
        Collection<QuotaFacts> quotas = quotas(gang.namespace());
        QuotaDemand demand = demand(gang, state);
        boolean active =
                gang.progress().admitted && !gang.isOver() && !gang.roster().hasDriverEnded();
        Map<QuotaUsage, Long> lacking = active ? demand.minimum() : Map.of();
        if (!lacking.equals(state.lacking)) {
            state.lacking = lacking;
            state.lackingSince = round.now();
        }
        state.blocked = !lacking.isEmpty() && (state.blocked || isRefused(gang, state, round));
        boolean expected = active
                && !state.blocked
                && (lacking.isEmpty() || !round.isDue(state.lackingSince.plus(EXPECTED_FOR), gang));
        var entry = new QuotaAccount.Entry(
                state.group.created(),
                demand.existing(),
                expected ? lacking : Map.of(),
                expected ? demand.extra() : Map.of(),
                !demand.existing().isEmpty()
                        && !round.isDue(gang.progress().grewAt.plus(STATUS_LAG), gang));
        boolean news = namespace.account.put(gang, entry);

        Wait wait = gang.progress().wait;
        Ask ask = wait != null && wait.reason() == Wait.Reason.RESOURCE_QUOTA ? ask(gang) : null;
        Map<QuotaUsage, Long> awaited = ask != null ? ask.minimum() : state.blocked ? lacking : Map.of();
        Waiter waiter = awaited.isEmpty()
                ? null
                : new Waiter(gang, cluster.gangs().priority(gang), state.group.created(), awaited);
        boolean overdue = waiter != null && !QuotaAccount.neverFit(quotas, awaited) && isOverdue(gang, state, round);
        if (namespace.waiters.put(gang, waiter, state.blocked, overdue) || news) {
            changed.add(gang.namespace());
        }
        return state.blocked ? blockedWait(gang, lacking, quotas) : null;
    }

    /** A group of another owner that has no waiting pods may be idle, like a suspended RayCluster, and not be asking for any. */
    private boolean isRefused(Gang gang, State state, Round round) {
        return (gang.forecast().exists() || gang.roster().count(Stage.WAITING) > 0)
                && round.isDue(state.lackingSince.plus(Forecast.PATIENCE), gang)
                && gang.forecast().outstanding().isEmpty()
                && QuotaAccount.areRefused(quotas(gang.namespace()), state.lacking);
    }

    /** It names no amount, since that changes as the gang's pods are deleted. */
    private static Wait blockedWait(Gang gang, Map<QuotaUsage, Long> lacking, Collection<QuotaFacts> quotas) {
        QuotaFacts spent = quotas.stream()
                .filter(quota -> QuotaAccount.areRefused(Set.of(quota), lacking))
                .findFirst()
                .or(() -> quotas.stream()
                        .filter(quota -> lacking.keySet().stream().anyMatch(quota::covers))
                        .findFirst())
                .orElse(quotas.iterator().next());
        return new Wait(
                Wait.Reason.RESOURCE_QUOTA,
                "too little is left of ResourceQuota \"" + spent.ref().name() + "\" for the gang's minimum of "
                        + gang.minimum().total()
                        + (gang.forecast().exists() ? "; it gives back its unbound pods until all of that fits" : ""));
    }

    private boolean isOverdue(Gang gang, State state, Round round) {
        Duration patience = policy.patience(gang.conduct());
        Instant start = state.blocked
                ? state.lackingSince.plus(gang.isPartial() ? Duration.ZERO : patience)
                : state.group.created().plus(patience);
        return QuotaWaiters.isOverdue(gang, start, patience, round);
    }

    /** Quotas of these namespaces have changed, if only in their status. */
    void quotasChanged(List<String> names) {
        Set<String> edited = new HashSet<>();
        for (String name : names) {
            List<QuotaFacts> now =
                    quotas(name).stream().map(QuotaFacts::withoutUsage).toList();
            if (!now.equals(now.isEmpty() ? specs.remove(name) : specs.put(name, now))) {
                edited.add(name);
            }
            Namespace namespace = namespaces.get(name);
            if (namespace != null) {
                changed.add(name);
                // Their pods may be refused now.
                namespace.account.expecting().forEach(cluster.gangs()::touch);
            }
        }
        if (!edited.isEmpty()) {
            cluster.gangs().all().stream()
                    .filter(gang -> edited.contains(gang.namespace()))
                    .forEach(cluster.gangs()::touch);
        }
    }

    /** Offers what has become free to the blocked gangs, and then to the lines. True if a gang must be looked at first. */
    boolean handOut(Round round) {
        if (changed.isEmpty()) {
            return false;
        }
        for (String name : changed) {
            Namespace namespace = namespaces.get(name);
            if (namespace != null) {
                namespace.waiters.chooseKeptFor(quotas(name));
                if (unblockOne(name, namespace, round)) {
                    return true;
                }
            }
        }
        lines.wake(line -> {
            Ask ask = line.key.particulars().quota();
            // Freed room never wakes a line that fits no node. Once it lacks quota it must say so, to be admitted when
            // some is free.
            return ask != null
                    && changed.contains(ask.namespace())
                    && (line.waitsFor(Wait.Reason.RESOURCE_QUOTA) || (line.hopeless && against(line, ask) != null));
        });
        changed.clear();
        return false;
    }

    /** One at a time, so that each is expected before the next is judged. */
    private boolean unblockOne(String name, Namespace namespace, Round round) {
        Gang gang = namespace.waiters.nextToUnblock(quotas(name));
        if (gang != null) {
            State state = requireNonNull(states.get(gang));
            state.blocked = false;
            state.lackingSince = round.now();
            cluster.gangs().touch(gang);
        }
        return gang != null;
    }

    private QuotaDemand demand(Gang gang, State state) {
        return QuotaDemand.of(gang, state.seen, quotas(gang.namespace()), cluster.priorities());
    }

    private Collection<QuotaFacts> quotas(String namespace) {
        return cluster.quotas().in(namespace);
    }
}
