package io.merapi.scheduler.storage;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.scheduler.claims.Ledger.Obstacle;
import io.merapi.scheduler.facts.NodeFacts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pod's needs with their objects looked up, which is done once for all nodes. It holds only until the ledger changes. */
final class Demand {
    private final VolumeNeeds needs;
    private final Checks checks;
    private final Inventory inventory;
    private final Mounts mounts;
    private final Promises promises;
    private final List<Rule> rules = new ArrayList<>();
    private final List<Sourcing> unbound = new ArrayList<>();
    private final List<Set<String>> attachedAt = new ArrayList<>();
    private final @Nullable Obstacle obstacle;

    private record Rule(Predicate<NodeFacts> allows, String exclusion) {}

    Demand(VolumeNeeds needs, Checks checks, Inventory inventory, Mounts mounts, Promises promises) {
        this.needs = needs;
        this.checks = checks;
        this.inventory = inventory;
        this.mounts = mounts;
        this.promises = promises;
        this.obstacle = addClaims();
        // Small claims choose first, so that each gets the tightest fit.
        unbound.sort(Comparator.comparing(
                sourcing -> requireNonNull(sourcing.claim().spec().size())));
        for (Disk disk : needs.disks()) {
            rules.add(new Rule(node -> !mounts.conflicts(disk, node.name()), "have a pod that uses " + disk.title()));
        }
        if (checks.limits()) {
            addLimits();
        }
    }

    private @Nullable Obstacle addClaims() {
        for (VolumeNeeds.Claimed claimed : needs.claims()) {
            ClaimFacts claim = inventory.get(ClaimFacts.class, claimed.key());
            if (claim == null) {
                return obstacle(
                        claimed,
                        claimed.isEphemeral()
                                ? "has not been created for the pod's ephemeral volume yet"
                                : "does not exist");
            }
            Obstacle found = unusable(claimed, claim);
            if (found == null) {
                found = claim.volume().isEmpty() ? addUnbound(claimed, claim) : addBound(claimed, claim);
            }
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private @Nullable Obstacle unusable(VolumeNeeds.Claimed claimed, ClaimFacts claim) {
        if (checks.binding() && claim.fault() != null) {
            return obstacle(claimed, claim.fault());
        }
        if (claimed.isEphemeral()) {
            return claim.owner().equals(claimed.owner())
                    ? null
                    : obstacle(claimed, "has the name of the pod's ephemeral volume, but was not created for the pod");
        }
        return claim.spec().isForOnePod() && !mounts.nodesUsing(claim).isEmpty()
                ? obstacle(claimed, "is ReadWriteOncePod, and another pod uses it")
                : null;
    }

    private @Nullable Obstacle addBound(VolumeNeeds.Claimed claimed, ClaimFacts claim) {
        String title = VolumeFacts.title(claim.volume());
        if (checks.binding() && !claim.bound()) {
            return obstacle(claimed, "is not yet bound to " + title);
        }
        VolumeFacts volume = inventory.get(VolumeFacts.class, claim.volume());
        if (volume == null) {
            return checks.binding() || checks.zonesOf(claimed)
                    ? obstacle(claimed, "names " + title + ", which does not exist")
                    : null;
        }
        if (checks.binding()) {
            rules.add(new Rule(
                    node -> inventory.reaches(volume, node),
                    "do not match the node affinity of " + title + " of " + claim.title()));
        }
        if (checks.zonesOf(claimed)) {
            Zones zones = Zones.of(volume.labels());
            rules.add(new Rule(
                    node -> zones.include(node.labels()),
                    "are outside the zone or region of " + title + " of " + claim.title()));
        }
        if (!claim.spec().isForManyNodes() && !mounts.nodesUsing(claim).isEmpty()) {
            attachedAt.add(mounts.nodesUsing(claim));
        }
        return null;
    }

    private @Nullable Obstacle addUnbound(VolumeNeeds.Claimed claimed, ClaimFacts claim) {
        if (!checks.binding() && !checks.zonesOf(claimed)) {
            return null;
        }
        String name = claim.spec().storageClass();
        ClassFacts storageClass = inventory.get(ClassFacts.class, name);
        if (storageClass == null) {
            return obstacle(
                    claimed,
                    name.isEmpty()
                            ? "is not bound, and has no storage class"
                            : "is not bound, and its " + ClassFacts.title(name) + " does not exist");
        }
        if (storageClass.bindingMode().equals(ClassFacts.IMMEDIATE)) {
            return obstacle(claimed, "has not been given a volume of " + storageClass.title() + " yet");
        }
        if (!storageClass.waitsForPod()) {
            return new Obstacle(
                    storageClass.title() + " of " + claim.title() + " has the unknown volumeBindingMode "
                            + Wire.quote(storageClass.bindingMode()),
                    true);
        }
        if (claim.spec().size() == null) {
            return new Obstacle(claim.title() + " asks for a size that cannot be read", true);
        }
        if (checks.binding()) {
            unbound.add(new Sourcing(claim, storageClass, inventory, promises));
        }
        return null;
    }

    private static Obstacle obstacle(VolumeNeeds.Claimed claim, String fault) {
        return new Obstacle(ClaimFacts.title(claim.name()) + " " + fault, false);
    }

    private void addLimits() {
        var byDriver = new TreeMap<String, Map<String, Handle>>();
        Stream.concat(needs.handles().stream(), needs.claims().stream().map(claim -> inventory.handle(claim.key())))
                .filter(Objects::nonNull)
                .forEach(volume -> byDriver.computeIfAbsent(volume.driver(), _ -> new HashMap<>())
                        .put(volume.id(), volume));
        byDriver.forEach((driver, volumes) -> rules.add(new Rule(
                node -> !mounts.overflows(driver, volumes.values(), node.name()),
                "would pass their limit on volumes of driver " + Wire.quote(driver))));
    }

    boolean isOf(VolumeNeeds other) {
        return needs.equals(other);
    }

    @Nullable
    Obstacle obstacle() {
        return obstacle;
    }

    @Nullable
    String exclusion(NodeFacts node) {
        if (obstacle != null) {
            return "cannot be used while " + obstacle.cause();
        }
        for (Rule rule : rules) {
            if (!rule.allows().test(node)) {
                return rule.exclusion();
            }
        }
        for (Sourcing.Source source : sources(node)) {
            if (source instanceof Sourcing.Source.Refused(String exclusion)) {
                return exclusion;
            }
        }
        return null;
    }

    /** One for each unbound claim, in their order. */
    private List<Sourcing.Source> sources(NodeFacts node) {
        if (unbound.isEmpty()) {
            return List.of();
        }
        var sources = new ArrayList<Sourcing.Source>(unbound.size());
        var taken = new ArrayList<VolumeFacts>(unbound.size());
        for (Sourcing sourcing : unbound) {
            Sourcing.Source source = sourcing.on(node, taken);
            if (source instanceof Sourcing.Source.Existing(VolumeFacts volume)) {
                taken.add(volume);
            }
            sources.add(source);
        }
        return sources;
    }

    /** A volume for one node at a time draws the pod to where it is in use, since elsewhere the pod might never start. */
    double preference(NodeFacts node) {
        double sum = 0;
        for (Set<String> nodes : attachedAt) {
            sum += nodes.contains(node.name()) ? 1 : 0;
        }
        List<Sourcing.Source> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            sum += unbound.get(i).preference(sources.get(i), node);
        }
        return sum / Math.max(1, attachedAt.size() + unbound.size());
    }

    /** Promises a volume to each unbound claim, and returns every claim that must be bound before the pod is. */
    List<Holding> take(NodeFacts node) {
        String exclusion = exclusion(node);
        if (exclusion != null) {
            throw new IllegalStateException(
                    "node " + node.name() + " was taken, but is among the nodes that " + exclusion);
        }
        if (!checks.binding()) {
            return List.of();
        }
        var chosen = new HashMap<ObjectRef, VolumeFacts>();
        List<Sourcing.Source> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            if (sources.get(i) instanceof Sourcing.Source.Existing(VolumeFacts volume)) {
                chosen.put(unbound.get(i).claim().ref(), volume);
            }
        }
        var holdings = new ArrayList<Holding>();
        for (VolumeNeeds.Claimed claimed : needs.claims()) {
            ClaimFacts claim = requireNonNull(inventory.get(ClaimFacts.class, claimed.key()));
            Promise earlier = promises.to(claim);
            // Kubernetes holds zone labels against later pods, but not the one that causes a claim to be bound.
            boolean zones = checks.zonesOf(claimed)
                    && (claim.bound()
                            || (earlier != null && !earlier.node().name().equals(node.name())));
            Promise.Share share = claim.bound()
                    ? null
                    : promises.make(claim, chosen.get(claim.ref())).join(node);
            holdings.add(new Holding(claim.ref(), zones, share));
        }
        return holdings;
    }
}
