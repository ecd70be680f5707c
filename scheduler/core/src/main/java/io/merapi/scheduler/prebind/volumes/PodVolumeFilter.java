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

/**
 * Filters and scores nodes by one pod's volumes. It looks up the claims, volumes and classes once for all nodes. Valid
 * only until the ledger changes.
 */
final class PodVolumeFilter {
    private final PodVolumes podVolumes;
    private final EnabledVolumeChecks enabled;
    private final StorageObjectCache storage;
    private final NodeVolumeUsage nodeUsage;
    private final VolumeAssumeCache assumeCache;
    private final List<NodeCheck> nodeChecks = new ArrayList<>();
    private final List<VolumeBindingCandidates> unbound = new ArrayList<>();
    private final List<Set<String>> nodesInUse = new ArrayList<>();
    private final @Nullable ClaimProblem claimProblem;

    /** A test that a node must pass, and the reason to give if it fails. */
    private record NodeCheck(Predicate<NodeFacts> allows, String filterReason) {}

    PodVolumeFilter(
            PodVolumes podVolumes,
            EnabledVolumeChecks enabled,
            StorageObjectCache storage,
            NodeVolumeUsage nodeUsage,
            VolumeAssumeCache assumeCache) {
        this.podVolumes = podVolumes;
        this.enabled = enabled;
        this.storage = storage;
        this.nodeUsage = nodeUsage;
        this.assumeCache = assumeCache;
        this.claimProblem = addClaims();
        // Small claims choose first, so that each gets the tightest fit.
        unbound.sort(Comparator.comparing(
                options -> requireNonNull(options.claim().spec().size())));
        for (InlineDisk disk : podVolumes.disks()) {
            nodeChecks.add(new NodeCheck(
                    node -> !nodeUsage.conflicts(disk, node.name()), "have a pod that uses " + disk.displayName()));
        }
        if (enabled.limits()) {
            addLimits();
        }
    }

    private @Nullable ClaimProblem addClaims() {
        for (PodVolumes.ClaimReference reference : podVolumes.claims()) {
            PersistentVolumeClaimFacts claim = storage.get(PersistentVolumeClaimFacts.class, reference.key());
            if (claim == null) {
                return claimProblem(
                        reference,
                        reference.isEphemeral()
                                ? "has not been created for the pod's ephemeral volume yet"
                                : "does not exist");
            }
            ClaimProblem found = whyUnusable(reference, claim);
            if (found == null) {
                found = claim.volume().isEmpty() ? addUnbound(reference, claim) : addBound(reference, claim);
            }
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private @Nullable ClaimProblem whyUnusable(PodVolumes.ClaimReference reference, PersistentVolumeClaimFacts claim) {
        if (enabled.binding() && claim.problem() != null) {
            return claimProblem(reference, claim.problem());
        }
        if (reference.isEphemeral()) {
            return claim.owner().equals(reference.owner())
                    ? null
                    : claimProblem(
                            reference, "has the name of the pod's ephemeral volume, but was not created for the pod");
        }
        return claim.spec().isReadWriteOncePod() && !nodeUsage.nodesUsing(claim).isEmpty()
                ? claimProblem(reference, "is ReadWriteOncePod, and another pod uses it")
                : null;
    }

    private @Nullable ClaimProblem addBound(PodVolumes.ClaimReference reference, PersistentVolumeClaimFacts claim) {
        String volumeName = PersistentVolumeFacts.displayName(claim.volume());
        if (enabled.binding() && !claim.bound()) {
            return claimProblem(reference, "is not yet bound to " + volumeName);
        }
        PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, claim.volume());
        if (volume == null) {
            return enabled.binding() || enabled.checksZonesOf(reference)
                    ? claimProblem(reference, "names " + volumeName + ", which does not exist")
                    : null;
        }
        if (enabled.binding()) {
            nodeChecks.add(new NodeCheck(
                    node -> storage.matchesNodeAffinity(volume, node),
                    "do not match the node affinity of " + volumeName + " of " + claim.displayName()));
        }
        if (enabled.checksZonesOf(reference)) {
            VolumeZones zones = VolumeZones.of(volume.labels());
            nodeChecks.add(new NodeCheck(
                    node -> zones.matches(node.labels()),
                    "are outside the zone or region of " + volumeName + " of " + claim.displayName()));
        }
        if (!claim.spec().allowsManyNodes() && !nodeUsage.nodesUsing(claim).isEmpty()) {
            nodesInUse.add(nodeUsage.nodesUsing(claim));
        }
        return null;
    }

    private @Nullable ClaimProblem addUnbound(PodVolumes.ClaimReference reference, PersistentVolumeClaimFacts claim) {
        if (!enabled.binding() && !enabled.checksZonesOf(reference)) {
            return null;
        }
        String name = claim.spec().storageClass();
        StorageClassFacts storageClass = storage.get(StorageClassFacts.class, name);
        if (storageClass == null) {
            return claimProblem(
                    reference,
                    name.isEmpty()
                            ? "is not bound, and has no storage class"
                            : "is not bound, and its " + StorageClassFacts.displayName(name) + " does not exist");
        }
        if (storageClass.bindingMode().equals(StorageClassFacts.IMMEDIATE)) {
            return claimProblem(reference, "has not been given a volume of " + storageClass.displayName() + " yet");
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
        if (enabled.binding()) {
            unbound.add(new VolumeBindingCandidates(claim, storageClass, storage, assumeCache));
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
        byDriver.forEach((driver, volumes) -> nodeChecks.add(new NodeCheck(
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
        for (NodeCheck check : nodeChecks) {
            if (!check.allows().test(node)) {
                return check.filterReason();
            }
        }
        for (VolumeBindingCandidates.VolumeSource source : sources(node)) {
            if (source instanceof VolumeBindingCandidates.VolumeSource.NoVolume(String filterReason)) {
                return filterReason;
            }
        }
        return null;
    }

    /** The volume source of each unbound claim on this node, in the order of {@code unbound}. */
    private List<VolumeBindingCandidates.VolumeSource> sources(NodeFacts node) {
        if (unbound.isEmpty()) {
            return List.of();
        }
        var sources = new ArrayList<VolumeBindingCandidates.VolumeSource>(unbound.size());
        var taken = new ArrayList<PersistentVolumeFacts>(unbound.size());
        for (VolumeBindingCandidates options : unbound) {
            VolumeBindingCandidates.VolumeSource source = options.sourceOn(node, taken);
            if (source instanceof VolumeBindingCandidates.VolumeSource.ExistingVolume(PersistentVolumeFacts volume)) {
                taken.add(volume);
            }
            sources.add(source);
        }
        return sources;
    }

    /**
     * Prefers the node where a single-node volume is already in use, because on another node the pod might never start.
     */
    double score(NodeFacts node) {
        double sum = 0;
        for (Set<String> nodes : nodesInUse) {
            sum += nodes.contains(node.name()) ? 1 : 0;
        }
        List<VolumeBindingCandidates.VolumeSource> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            sum += unbound.get(i).score(sources.get(i), node);
        }
        return sum / Math.max(1, nodesInUse.size() + unbound.size());
    }

    /** Assumes a binding for each unbound claim, and returns all the claims that must be bound before the pod is. */
    List<AssumedPodClaim> assume(NodeFacts node) {
        String filterReason = filterReason(node);
        if (filterReason != null) {
            throw new IllegalStateException(
                    "node " + node.name() + " was taken, but is among the nodes that " + filterReason);
        }
        if (!enabled.binding()) {
            return List.of();
        }
        var chosen = new HashMap<ObjectRef, PersistentVolumeFacts>();
        List<VolumeBindingCandidates.VolumeSource> sources = sources(node);
        for (int i = 0; i < sources.size(); i++) {
            if (sources.get(i)
                    instanceof VolumeBindingCandidates.VolumeSource.ExistingVolume(PersistentVolumeFacts volume)) {
                chosen.put(unbound.get(i).claim().ref(), volume);
            }
        }
        var podClaims = new ArrayList<AssumedPodClaim>();
        for (PodVolumes.ClaimReference reference : podVolumes.claims()) {
            PersistentVolumeClaimFacts claim =
                    requireNonNull(storage.get(PersistentVolumeClaimFacts.class, reference.key()));
            AssumedBinding earlier = assumeCache.get(claim);
            // Kubernetes checks a volume's zone labels for later pods, but not for the pod that causes the claim to be
            // bound.
            boolean zones = enabled.checksZonesOf(reference)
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
