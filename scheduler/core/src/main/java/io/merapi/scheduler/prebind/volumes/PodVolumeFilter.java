package io.merapi.scheduler.prebind.volumes;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.CsiVolumeId;
import io.merapi.scheduler.facts.volumes.InlineDisk;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.facts.volumes.StorageClassFacts;
import io.merapi.scheduler.facts.volumes.VolumeZones;
import io.merapi.scheduler.prebind.ClaimLedger.ClaimProblem;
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
final class PodVolumeFilter {
    private final PodVolumes podVolumes;
    private final EnabledVolumeChecks enabledVolumeChecks;
    private final StorageObjectCache storage;
    private final NodeVolumeUsage nodeUsage;
    private final VolumeAssumeCache assumeCache;
    private final List<NodeCheck> rules = new ArrayList<>();
    private final List<BindingOptions> unbound = new ArrayList<>();
    private final List<Set<String>> nodesInUse = new ArrayList<>();
    private final @Nullable ClaimProblem claimProblem;

    private record NodeCheck(Predicate<NodeFacts> allows, String filterReason) {}

    PodVolumeFilter(
            PodVolumes podVolumes,
            EnabledVolumeChecks enabledVolumeChecks,
            StorageObjectCache storage,
            NodeVolumeUsage nodeUsage,
            VolumeAssumeCache assumeCache) {
        this.podVolumes = podVolumes;
        this.enabledVolumeChecks = enabledVolumeChecks;
        this.storage = storage;
        this.nodeUsage = nodeUsage;
        this.assumeCache = assumeCache;
        this.claimProblem = addClaims();
        // Small claims choose first, so that each gets the tightest fit.
        unbound.sort(Comparator.comparing(
                options -> requireNonNull(options.claim().spec().size())));
        for (InlineDisk inlineDisk : podVolumes.disks()) {
            rules.add(new NodeCheck(
                    node -> !nodeUsage.conflicts(inlineDisk, node.name()),
                    "have a pod that uses " + inlineDisk.displayName()));
        }
        if (enabledVolumeChecks.limits()) {
            addLimits();
        }
    }

    private @Nullable ClaimProblem addClaims() {
        for (PodVolumes.ClaimReference claimReference : podVolumes.claims()) {
            PersistentVolumeClaimFacts claim = storage.get(PersistentVolumeClaimFacts.class, claimReference.key());
            if (claim == null) {
                return claimProblem(
                        claimReference,
                        claimReference.isEphemeral()
                                ? "has not been created for the pod's ephemeral volume yet"
                                : "does not exist");
            }
            ClaimProblem found = unusable(claimReference, claim);
            if (found == null) {
                found = claim.volume().isEmpty() ? addUnbound(claimReference, claim) : addBound(claimReference, claim);
            }
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private @Nullable ClaimProblem unusable(
            PodVolumes.ClaimReference claimReference, PersistentVolumeClaimFacts claim) {
        if (enabledVolumeChecks.binding() && claim.problem() != null) {
            return claimProblem(claimReference, claim.problem());
        }
        if (claimReference.isEphemeral()) {
            return claim.owner().equals(claimReference.owner())
                    ? null
                    : claimProblem(
                            claimReference,
                            "has the name of the pod's ephemeral volume, but was not created for the pod");
        }
        return claim.spec().isReadWriteOncePod() && !nodeUsage.nodesUsing(claim).isEmpty()
                ? claimProblem(claimReference, "is ReadWriteOncePod, and another pod uses it")
                : null;
    }

    private @Nullable ClaimProblem addBound(
            PodVolumes.ClaimReference claimReference, PersistentVolumeClaimFacts claim) {
        String title = PersistentVolumeFacts.displayName(claim.volume());
        if (enabledVolumeChecks.binding() && !claim.bound()) {
            return claimProblem(claimReference, "is not yet bound to " + title);
        }
        PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, claim.volume());
        if (volume == null) {
            return enabledVolumeChecks.binding() || enabledVolumeChecks.checksZonesOf(claimReference)
                    ? claimProblem(claimReference, "names " + title + ", which does not exist")
                    : null;
        }
        if (enabledVolumeChecks.binding()) {
            rules.add(new NodeCheck(
                    node -> storage.matchesNodeAffinity(volume, node),
                    "do not match the node affinity of " + title + " of " + claim.displayName()));
        }
        if (enabledVolumeChecks.checksZonesOf(claimReference)) {
            VolumeZones volumeZones = VolumeZones.of(volume.labels());
            rules.add(new NodeCheck(
                    node -> volumeZones.matches(node.labels()),
                    "are outside the zone or region of " + title + " of " + claim.displayName()));
        }
        if (!claim.spec().allowsManyNodes() && !nodeUsage.nodesUsing(claim).isEmpty()) {
            nodesInUse.add(nodeUsage.nodesUsing(claim));
        }
        return null;
    }

    private @Nullable ClaimProblem addUnbound(
            PodVolumes.ClaimReference claimReference, PersistentVolumeClaimFacts claim) {
        if (!enabledVolumeChecks.binding() && !enabledVolumeChecks.checksZonesOf(claimReference)) {
            return null;
        }
        String name = claim.spec().storageClass();
        StorageClassFacts storageClass = storage.get(StorageClassFacts.class, name);
        if (storageClass == null) {
            return claimProblem(
                    claimReference,
                    name.isEmpty()
                            ? "is not bound, and has no storage class"
                            : "is not bound, and its " + StorageClassFacts.displayName(name) + " does not exist");
        }
        if (storageClass.bindingMode().equals(StorageClassFacts.IMMEDIATE)) {
            return claimProblem(
                    claimReference, "has not been given a volume of " + storageClass.displayName() + " yet");
        }
        if (!storageClass.waitsForFirstConsumer()) {
            return new ClaimProblem(
                    storageClass.displayName() + " of " + claim.displayName() + " has the unknown volumeBindingMode "
                            + WireValues.quote(storageClass.bindingMode()),
                    true);
        }
        if (claim.spec().size() == null) {
            return new ClaimProblem(claim.displayName() + " asks for a size that cannot be read", true);
        }
        if (enabledVolumeChecks.binding()) {
            unbound.add(new BindingOptions(claim, storageClass, storage, assumeCache));
        }
        return null;
    }

    private static ClaimProblem claimProblem(PodVolumes.ClaimReference claim, String problem) {
        return new ClaimProblem(PersistentVolumeClaimFacts.displayName(claim.name()) + " " + problem, false);
    }

    private void addLimits() {
        var byDriver = new TreeMap<String, Map<String, CsiVolumeId>>();
        Stream.concat(
                        podVolumes.csiVolumes().stream(),
                        podVolumes.claims().stream().map(claim -> storage.csiVolumeId(claim.key())))
                .filter(Objects::nonNull)
                .forEach(volume -> byDriver.computeIfAbsent(volume.driver(), _ -> new HashMap<>())
                        .put(volume.id(), volume));
        byDriver.forEach((driver, volumes) -> rules.add(new NodeCheck(
                node -> !nodeUsage.exceedsAttachLimit(driver, volumes.values(), node.name()),
                "would pass their limit on volumes of driver " + WireValues.quote(driver))));
    }

    boolean isFor(PodVolumes other) {
        return podVolumes.equals(other);
    }

    @Nullable
    ClaimProblem claimProblem() {
        return claimProblem;
    }

    @Nullable
    String filterReason(NodeFacts node) {
        if (claimProblem != null) {
            return "cannot be used while " + claimProblem.cause();
        }
        for (NodeCheck nodeCheck : rules) {
            if (!nodeCheck.allows().test(node)) {
                return nodeCheck.filterReason();
            }
        }
        for (BindingOptions.VolumeSource volumeSource : sources(node)) {
            if (volumeSource instanceof BindingOptions.VolumeSource.NoVolume(String filterReason)) {
                return filterReason;
            }
        }
        return null;
    }

    /** One for each unbound claim, in their order. */
    private List<BindingOptions.VolumeSource> sources(NodeFacts node) {
        if (unbound.isEmpty()) {
            return List.of();
        }
        var sources = new ArrayList<BindingOptions.VolumeSource>(unbound.size());
        var taken = new ArrayList<PersistentVolumeFacts>(unbound.size());
        for (BindingOptions options : unbound) {
            BindingOptions.VolumeSource volumeSource = options.sourceOn(node, taken);
            if (volumeSource instanceof BindingOptions.VolumeSource.ExistingVolume(PersistentVolumeFacts volume)) {
                taken.add(volume);
            }
            sources.add(volumeSource);
        }
        return sources;
    }

    /** A volume for one node at a time draws the pod to where it is in use, since elsewhere the pod might never start. */
    double score(NodeFacts node) {
        double sum = 0;
        for (Set<String> nodes : nodesInUse) {
            sum += nodes.contains(node.name()) ? 1 : 0;
        }
        List<BindingOptions.VolumeSource> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            sum += unbound.get(i).score(sources.get(i), node);
        }
        return sum / Math.max(1, nodesInUse.size() + unbound.size());
    }

    /** Promises a volume to each unbound claim, and returns every claim that must be bound before the pod is. */
    List<AssumedPodClaim> assume(NodeFacts node) {
        String filterReason = filterReason(node);
        if (filterReason != null) {
            throw new IllegalStateException(
                    "node " + node.name() + " was taken, but is among the nodes that " + filterReason);
        }
        if (!enabledVolumeChecks.binding()) {
            return List.of();
        }
        var chosen = new HashMap<ObjectRef, PersistentVolumeFacts>();
        List<BindingOptions.VolumeSource> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            if (sources.get(i) instanceof BindingOptions.VolumeSource.ExistingVolume(PersistentVolumeFacts volume)) {
                chosen.put(unbound.get(i).claim().ref(), volume);
            }
        }
        var podClaims = new ArrayList<AssumedPodClaim>();
        for (PodVolumes.ClaimReference claimReference : podVolumes.claims()) {
            PersistentVolumeClaimFacts claim =
                    requireNonNull(storage.get(PersistentVolumeClaimFacts.class, claimReference.key()));
            AssumedBinding earlier = assumeCache.get(claim);
            // Kubernetes holds zone labels against later pods, but not the one that causes a claim to be bound.
            boolean zones = enabledVolumeChecks.checksZonesOf(claimReference)
                    && (claim.bound()
                            || (earlier != null && !earlier.node().name().equals(node.name())));
            AssumedBinding.PodUsingClaim user = claim.bound()
                    ? null
                    : assumeCache.getOrAssume(claim, chosen.get(claim.ref())).addUser(node);
            podClaims.add(new AssumedPodClaim(claim.ref(), zones, user));
        }
        return podClaims;
    }
}
