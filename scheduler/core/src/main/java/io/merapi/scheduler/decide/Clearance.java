package io.merapi.scheduler.decide;

import io.merapi.scheduler.eviction.Budgets;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plugins.Policy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One pass of evictions that no gang asked for, within the protections and the disruption budgets. */
final class Clearance {
    private final Cluster cluster;
    private final Policy policy;
    private final Round round;
    private final Budgets budgets;

    Clearance(Cluster cluster, Policy policy, Round round) {
        this.cluster = cluster;
        this.policy = policy;
        this.round = round;
        this.budgets = new Budgets(cluster, policy);
    }

    /** The node's bound pods whose gangs have no binds on the way, the highest index first. */
    static Stream<Member> settled(NodeState node) {
        return node.seats().stream()
                .flatMap(seat -> Stream.ofNullable(seat.pod()))
                .filter(pod -> Stage.CONFIRMED.contains(pod.stage())
                        && Optional.ofNullable(pod.gang())
                                .filter(gang -> gang.roster().count(Stage.ASSUMED) == 0)
                                .isPresent())
                .sorted(Member.ORDER.reversed());
    }

    /** All of the pods, or none if one is protected. */
    boolean evict(Gang gang, List<Member> pods, String message) {
        if (pods.isEmpty()
                || pods.stream().anyMatch(pod -> policy.protections().of(pod, gang, round.now()) != null)
                || budgets.objection(pods) != null) {
            return false;
        }
        pods.forEach(pod -> budgets.spend(pod, 1));
        pods.forEach(cluster.pods()::evict);
        round.evict(gang, pods, message, false);
        return true;
    }
}
