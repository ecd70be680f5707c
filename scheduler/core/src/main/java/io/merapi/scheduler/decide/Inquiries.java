package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Standing;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Answers a question about one waiting gang. It looks at every node and gang, so no decision uses it. */
record Inquiries(Cluster cluster, Policy policy, Placer placer, Lines lines, Holds holds) {
    private record Share(Amounts room, boolean kept) {
        Share plus(Share other) {
            return new Share(room.plus(other.room), kept && other.kept);
        }
    }

    Inquiry about(Gang gang, Line line) {
        Attempt attempt = line.attempt(placer, cluster.nodes());
        List<NodeState> nodes =
                cluster.nodes().all().filter(usable(line, attempt)).toList();
        List<Inquiry.Limit> limits = limits(line);
        List<Gang> queue = lines.all().stream()
                .filter(other -> other.key.queue().equals(line.key.queue()) && (!other.hopeless || other.equals(line)))
                .flatMap(other -> other.gangs.stream())
                .filter(standing -> !standing.ready() || standing.gang().equals(gang))
                .sorted(policy::compareJobs)
                .map(Standing::gang)
                .toList();
        int resource = limits.isEmpty()
                ? scarcest(line, nodes)
                : cluster.resources().position(limits.getFirst().resource());
        return new Inquiry(
                queue.subList(0, queue.indexOf(gang)).stream()
                        .map(other -> requireNonNull(other.facts()).ref())
                        .toList(),
                queue.size(),
                cluster.resources().name(resource),
                holders(gang, line, nodes, limits, resource),
                nodes.stream()
                        .sorted(Comparator.<NodeState>comparingLong(
                                        node -> -node.allocatable().get(resource))
                                .thenComparing(NodeState::name))
                        .map(NodeState::name)
                        .toList(),
                limits);
    }

    /** With the nodes of the other kinds of GPU that would do. */
    private Predicate<NodeState> usable(Line line, Attempt attempt) {
        Set<Pool> otherKinds = line.leeway().tasks().values().stream()
                .flatMap(task -> task.options().stream())
                .flatMap(slot -> placer.pools(slot.shape()).stream())
                .filter(pool -> policy.allows(line.key.queue(), pool))
                .collect(Collectors.toSet());
        List<Need.Supply> supplies = line.key.need().supplies();
        return node -> {
            NodeClass nodeClass = node.nodeClass();
            return nodeClass != null
                    && (otherKinds.contains(nodeClass.pool())
                            || (attempt.pools().contains(nodeClass.pool())
                                    && (supplies.isEmpty()
                                            || supplies.stream()
                                                    .anyMatch(supply -> attempt.allows(supply, nodeClass)))));
        };
    }

    private List<Inquiry.Limit> limits(Line line) {
        var limits = new ArrayList<Inquiry.Limit>();
        for (QueueAccount queue : line.key.queue().lineage().reversed()) {
            Amounts needed = queue.balance()
                    .used()
                    .plus(line.awaitsAdmission() ? queue.balance().promised() : Amounts.NONE)
                    .plus(line.asked);
            queue.capability().forEach((resource, limit) -> {
                if (line.asked.get(resource) > 0
                        ? needed.get(resource) > limit
                        : cluster.queues().allocated(queue).get(resource) > limit) {
                    limits.add(new Inquiry.Limit(
                            queue.name(), cluster.resources().name(resource), named(needed, resource)));
                }
            });
        }
        return limits;
    }

    private int scarcest(Line line, List<NodeState> nodes) {
        Amounts free = nodes.stream().map(NodeState::free).reduce(Amounts.NONE, Amounts::plus);
        Integer named = line.wait == null ? null : line.wait.scarce();
        int resource = named != null
                ? named
                : cluster.resources()
                        .inOrder(line.asked)
                        .min(Comparator.comparingDouble(each -> (double) free.get(each) / line.asked.get(each)))
                        .orElse(ResourceIndex.PODS);
        return cluster.resources().isGpu(resource) && !line.leeway().isNone() ? ResourceIndex.ANY_GPU : resource;
    }

    private List<Inquiry.Holder> holders(
            Gang gang, Line line, List<NodeState> nodes, List<Inquiry.Limit> limits, int resource) {
        QueueAccount bound = !limits.isEmpty()
                ? cluster.queues().named(limits.getFirst().queue())
                : line.waitsFor(Wait.Reason.QUEUE_AT_JOB_LIMIT)
                        ? line.key.queue().lineage().stream()
                                .filter(queue -> queue.runningJobs()
                                        >= requireNonNullElse(
                                                queue.terms().manners().maxRunningJobs(), Integer.MAX_VALUE))
                                .findFirst()
                                .orElse(null)
                        : null;
        Map<Gang, Share> shares = new HashMap<>();
        var holders = new ArrayList<Inquiry.Holder>();
        (bound == null ? nodes.stream() : cluster.nodes().all())
                .flatMap(node -> node.seats().stream())
                .forEach(seat -> {
                    Gang owner = seat.gang();
                    Member pod = seat.pod();
                    QueueAccount charged = seat.queue();
                    if (bound != null && (charged == null || !charged.lineage().contains(bound))) {
                        return;
                    }
                    if (owner != null && owner.facts() != null && Objects.equals(charged, owner.queue())) {
                        shares.merge(owner, new Share(seat.request(), seat.state() != Seat.State.TAKEN), Share::plus);
                    } else if (pod != null) {
                        holders.add(new Inquiry.Holder(
                                pod.ref(),
                                charged == null ? "" : charged.name(),
                                named(seat.request(), resource),
                                false,
                                null,
                                null));
                    }
                });
        Map<Gang, CapacityHold> held = new HashMap<>();
        holds.all()
                .filter(hold -> !hold.seats().isEmpty() || bearsOn(line, hold))
                .forEach(hold -> {
                    held.putIfAbsent(hold.gang(), hold);
                    if (hold.seats().isEmpty()) {
                        shares.merge(hold.gang(), new Share(hold.amount(), true), Share::plus);
                    }
                });
        shares.forEach((owner, share) -> {
            QueueAccount queue = owner.queue();
            GroupFacts group = requireNonNull(owner.facts());
            if (!owner.equals(gang)
                    && (bound == null || (queue != null && queue.lineage().contains(bound)))) {
                holders.add(new Inquiry.Holder(
                        group.ref(),
                        group.terms().queue(),
                        named(share.room(), resource),
                        share.kept(),
                        share.kept() ? null : owner.expectedEnd(cluster.now()),
                        held.containsKey(owner)
                                ? new Inquiry.Hold(
                                        held.get(owner).cause().description(),
                                        held.get(owner).end())
                                : null));
            }
        });
        return holders.stream()
                .filter(holder -> holder.amount() > 0)
                .sorted(Comparator.<Inquiry.Holder>comparingLong(holder -> -holder.amount())
                        .thenComparing(holder -> holder.ref().key()))
                .toList();
    }

    /** For a hold that has no seats. The caller leaves out those of queues that share no limit with the line. */
    private static boolean bearsOn(Line line, CapacityHold hold) {
        return line.waitsFor(Wait.Reason.QUEUE_AT_CAPABILITY)
                || (hold.cause() == CapacityHold.Cause.MIN_RESOURCES
                        && (line.waitsFor(Wait.Reason.HELD_FOR_OTHERS)
                                || !line.minResources().fitsIn(line.key.need().least())));
    }

    private long named(Amounts amounts, int resource) {
        return cluster.resources()
                .named(amounts)
                .getOrDefault(cluster.resources().name(resource), 0L);
    }
}
