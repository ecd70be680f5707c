package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.facts.PeerTerm;
import io.merapi.scheduler.model.AvoidedNode;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Region;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.resources.Amounts;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds seats for a need within one region: greedily, and failing that by search. A failure leaves the trial as it was. */
final class Packer {
    private static final int MAX_CAUSES = 4;
    private static final int MAX_DOMAINS = 256;

    private final Attempt attempt;
    private final Trial trial;
    private final NodeChoice choice;

    Packer(Attempt attempt, Trial trial) {
        this.attempt = attempt;
        this.trial = trial;
        this.choice = new NodeChoice(attempt, trial);
    }

    boolean pack(Need need, Region region) {
        if (greedily(need, region)) {
            return true;
        }
        if (need.minimum().total() == 1) {
            return false;
        }
        return byRoom(need, region)
                || domains(need, region).anyMatch(domain -> greedily(need, domain) || byRoom(need, domain))
                || (RuleSearch.mayHelp(need) && new RuleSearch(need, region, choice, trial).run());
    }

    /** The nodes on which all of the need might fit, the best first. */
    Stream<Region> singleNodes(Need need) {
        Amounts least = need.least();
        return need.supplies().stream()
                .flatMap(supply -> choice.all(supply, Region.EVERYWHERE).stream())
                .distinct()
                .filter(node -> least.fitsIn(node.free()))
                .toList()
                .stream()
                .limit(MAX_DOMAINS)
                .map(Region::of);
    }

    /**
     * Role minimums are placed before any pod that is only there to make up the total. One pod may open the way for another, as by
     * affinity, so those that found no node are tried again for as long as others do.
     */
    private boolean greedily(Need need, Region region) {
        int start = trial.mark();
        var remaining = new Remaining(need.minimum());
        List<Supply> order = hardestFirst(need);
        int[] placed = new int[order.size()];
        boolean entangled = order.size() > 1 && need.isEntangled();
        Supply stuck = null;
        for (int before = -1; remaining.total() > 0 && (before < 0 || (entangled && before < trial.mark())); ) {
            before = trial.mark();
            stuck = null;
            for (ToIntFunction<String> wanted : List.<ToIntFunction<String>>of(remaining::owed, remaining::roomFor)) {
                for (int position = 0; position < order.size(); position++) {
                    Supply supply = order.get(position);
                    while (placed[position] < supply.count() && wanted.applyAsInt(supply.role()) > 0) {
                        NodeState node = choice.best(supply, region);
                        if (node == null) {
                            stuck = requireNonNullElse(stuck, supply);
                            break;
                        }
                        trial.take(supply.slot(), node);
                        placed[position]++;
                        remaining.add(supply.role(), 1);
                    }
                }
            }
        }
        if (remaining.total() > 0) {
            if (stuck != null) {
                blame(stuck, region);
            }
            trial.rollBack(start);
        }
        return remaining.total() == 0;
    }

    private void blame(Supply stuck, Region region) {
        Map<String, AvoidedNode> avoided = attempt.cluster.rejections().avoidedBy(stuck.shape());
        if (attempt.failure() == null && !avoided.isEmpty()) {
            List<AvoidedNode> withRoom = choice.withRoom(stuck, region)
                    .flatMap(node -> Stream.ofNullable(avoided.get(node.name())))
                    .sorted(Comparator.comparing(AvoidedNode::node))
                    .toList();
            if (!withRoom.isEmpty()) {
                attempt.fail(AvoidedNode.waitFor(stuck.slot(), stuck.describe(), withRoom));
            }
        }
        if (attempt.failure() == null && attempt.policy.judges(trial.gang, stuck.slot())) {
            List<String> causes = choice.exclusions(stuck, region)
                    .distinct()
                    .sorted()
                    .limit(MAX_CAUSES)
                    .toList();
            if (!causes.isEmpty()) {
                attempt.fail(new Wait(
                        Wait.Reason.PLACEMENT_RULES,
                        "the nodes with room for " + stuck.describe() + " " + String.join(", or ", causes)));
            }
        }
    }

    /** The search sees only room and classes, so the other rules then pass on what it found. */
    private boolean byRoom(Need need, Region region) {
        if (!need.isMixed()) {
            return false;
        }
        List<GangSearch.Bin> bins = need.supplies().stream()
                .flatMap(supply -> choice.withRoom(supply, region))
                .distinct()
                .collect(Collectors.groupingBy(
                        node -> requireNonNull(node.cohort()), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .flatMap(alike -> alike.getValue().stream()
                        .limit(need.minimum().total())
                        .map(node -> new GangSearch.Bin(alike.getKey().nodeClass(), node.free(), node)))
                .toList();
        if (!(attempt.search(need, bins, attempt.allowance) instanceof GangSearch.Found(List<GangSearch.Step> steps))) {
            return false;
        }
        int start = trial.mark();
        for (GangSearch.Step step : steps) {
            NodeState node = requireNonNull(step.bin().node());
            for (int pod = 0; pod < step.pods(); pod++) {
                if (!choice.allows(step.supply(), node)) {
                    trial.rollBack(start);
                    return false;
                }
                trial.take(step.supply().slot(), node);
            }
        }
        return true;
    }

    /** Pods that want each other follow the first, which may have chosen a domain too small for all. */
    private Stream<Region> domains(Need need, Region region) {
        Amounts least = need.least();
        return need.supplies().stream()
                .flatMap(supply -> supply.slot().bonds().ties().peers().stream())
                .filter(term -> term.kind() == PeerTerm.Kind.NEAR)
                .map(PeerTerm::topologyKey)
                .distinct()
                .flatMap(key -> attempt
                        .cluster
                        .nodes()
                        .all()
                        .filter(node -> region.contains(node) && node.label(key) != null)
                        .collect(Collectors.groupingBy(
                                node -> requireNonNull(node.label(key)),
                                TreeMap::new,
                                Collectors.toCollection(LinkedHashSet::new)))
                        .entrySet()
                        .stream()
                        .map(domain -> new Region(domain.getKey(), 0, domain.getValue())))
                .filter(domain -> least.fitsIn(domain.free()))
                .limit(MAX_DOMAINS)
                .toList()
                .stream();
    }

    /** The pods that the minimum cannot do without go first, hardest first. Where there is a choice, task order makes it. */
    private List<Supply> hardestFirst(Need need) {
        if (need.supplies().size() == 1) {
            return need.supplies();
        }
        Map<String, Long> byRole = need.supplies().stream()
                .collect(Collectors.groupingBy(Supply::role, Collectors.summingLong(Supply::count)));
        boolean allNeeded = byRole.values().stream().mapToLong(count -> count).sum()
                == need.minimum().total();
        return need.supplies().stream()
                .sorted(Comparator.comparingLong(supply -> allNeeded
                                || byRole.getOrDefault(supply.role(), 0L)
                                        <= need.minimum().of(supply.role())
                        ? attempt.capacityWhenEmpty(supply)
                        : Long.MAX_VALUE))
                .toList();
    }
}
