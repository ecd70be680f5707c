package io.merapi.scheduler.eviction;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seats;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Victims taken off their nodes on trial, within what their gangs, queues and budgets can bear. Closing puts them all back. */
final class Removal implements AutoCloseable {
    private record Role(Gang gang, String role) {}

    private final Seats seats;
    private final Grounds grounds;
    private final Budgets budgets;
    private final QueueAccount claimant;
    private final boolean heedsProtections;

    /** By how many bundles each pod is taken: a whole gang includes its surplus. */
    private final Map<Member, Integer> gone = new HashMap<>();

    private final Map<Gang, Integer> goneOfGang = new HashMap<>();
    private final Map<Role, Integer> goneOfRole = new HashMap<>();
    private final Set<Bundle> taken = new LinkedHashSet<>();
    private final Map<Bundle, String> objections = new HashMap<>();

    Removal(Cluster cluster, Policy policy, Grounds grounds, QueueAccount claimant, boolean heedsProtections) {
        this.seats = cluster.seats();
        this.grounds = grounds;
        this.budgets = new Budgets(cluster, policy);
        this.claimant = claimant;
        this.heedsProtections = heedsProtections;
    }

    List<Bundle> taken() {
        return List.copyOf(taken);
    }

    boolean has(Bundle bundle) {
        return taken.contains(bundle);
    }

    /** The protections that have stood, or would have, in the way of these bundles. */
    Stream<String> objectionsTo(Collection<Bundle> bundles) {
        return bundles.stream().flatMap(bundle -> Stream.ofNullable(objections.get(bundle)));
    }

    boolean metObjections() {
        return !objections.isEmpty();
    }

    /** Takes the bundle if it may be taken on top of those so far. */
    boolean offer(Bundle bundle) {
        List<Member> fresh =
                bundle.pods.stream().filter(pod -> !gone.containsKey(pod)).toList();
        if (fresh.isEmpty() || (!bundle.level.whole() && !canSpare(bundle.gang, fresh.getFirst()))) {
            return false;
        }
        Amounts loss = Amounts.NONE;
        Set<Pool> where = new HashSet<>(2);
        for (Member pod : fresh) {
            if (bundle.candidate.includes(pod)) {
                loss = loss.plus(Bundle.seat(pod).request());
                Optional.ofNullable(Bundle.seat(pod).node().pool()).ifPresent(where::add);
            }
        }
        if (!grounds.holds(bundle.candidate, loss, where)) {
            return false;
        }
        String objection = bundle.shield != null ? bundle.shield : guarantee(fresh);
        objection = objection != null ? objection : budgets.objection(fresh);
        if (objection != null) {
            objections.put(bundle, objection);
        }
        if (objection != null && heedsProtections) {
            return false;
        }
        take(bundle);
        return true;
    }

    /** For a bundle that has been accepted before, among these or more. */
    void take(Bundle bundle) {
        taken.add(bundle);
        for (Member pod : bundle.pods) {
            if (gone.merge(pod, 1, Integer::sum) == 1) {
                count(bundle.gang, pod, 1);
                seats.lift(Bundle.seat(pod));
            }
        }
    }

    void giveBack(Bundle bundle) {
        taken.remove(bundle);
        for (Member pod : bundle.pods) {
            if (gone.compute(pod, (_, bundles) -> bundles == null || bundles == 1 ? null : bundles - 1) == null) {
                count(bundle.gang, pod, -1);
                seats.restore(Bundle.seat(pod));
            }
        }
    }

    @Override
    public void close() {
        taken().forEach(this::giveBack);
    }

    private void count(Gang gang, Member pod, int sign) {
        goneOfGang.merge(gang, sign, Integer::sum);
        if (!gang.minimum().roles().isEmpty()) {
            goneOfRole.merge(new Role(gang, pod.facts().role()), sign, Integer::sum);
        }
        budgets.spend(pod, sign);
    }

    private boolean canSpare(Gang gang, Member pod) {
        String role = pod.facts().role();
        return goneOfGang.getOrDefault(gang, 0) < gang.surplus()
                && goneOfRole.getOrDefault(new Role(gang, role), 0) < gang.surplus(role);
    }

    /** A gang that goes whole may take pods out of several queues, and each of them keeps its guarantee. */
    private @Nullable String guarantee(List<Member> pods) {
        Map<QueueAccount, Amounts> losses = new LinkedHashMap<>(0);
        for (Member pod : pods) {
            for (QueueAccount queue = Bundle.seat(pod).queue(); queue != null; queue = queue.parent()) {
                if (!queue.guarantee().isZero() && !claimant.lineage().contains(queue)) {
                    losses.merge(queue, Bundle.seat(pod).request(), Amounts::plus);
                }
            }
        }
        for (var each : losses.entrySet()) {
            QueueAccount queue = each.getKey();
            Amounts left = queue.balance().used().minus(each.getValue());
            if (each.getValue()
                    .present()
                    .anyMatch(resource -> left.get(resource) < queue.guarantee().get(resource))) {
                return "the guarantee of queue \"" + queue.name() + "\"";
            }
        }
        return null;
    }
}
