package io.merapi.scheduler.prebind.volumes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.CsiDriverFacts;
import io.merapi.scheduler.facts.volumes.CsiStorageCapacityFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.StorageClassFacts;
import io.merapi.scheduler.facts.volumes.VolumeZones;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds, for each node, where an unbound WaitForFirstConsumer claim can get its volume. Valid only until the ledger
 * changes.
 */
final class VolumeBindingCandidates {
    private final PersistentVolumeClaimFacts claim;
    private final StorageClassFacts storageClass;
    private final @Nullable AssumedBinding binding;
    private final VolumeSourceFinder sourceFinder;
    private final NodeLabelIndex<PersistentVolumeFacts>.FilteredLookup free;
    private final NodeLabelIndex<CsiStorageCapacityFacts>.@Nullable FilteredLookup capacity;
    private final VolumeSource.NoVolume noVolume;
    private final VolumeSource.NoVolume outsideTopology;
    private final VolumeSource.NoVolume noCapacity;

    /** Where the claim gets its volume on one node. */
    sealed interface VolumeSource {
        /** The claim binds to a volume that exists. */
        record ExistingVolume(PersistentVolumeFacts volume) implements VolumeSource {}

        /** A volume is provisioned for the claim. */
        record ProvisionedVolume() implements VolumeSource {}

        /** The claim can get no volume on this node. The reason is the rest of a sentence that starts with "nodes". */
        record NoVolume(String filterReason) implements VolumeSource {}
    }

    /** The rule that gives the claim's volume source on a node. It is chosen once for all nodes. */
    private interface VolumeSourceFinder {
        VolumeSource find(NodeFacts node, List<PersistentVolumeFacts> taken);
    }

    VolumeBindingCandidates(
            PersistentVolumeClaimFacts claim,
            StorageClassFacts storageClass,
            StorageObjectCache storage,
            VolumeAssumeCache assumeCache) {
        this.claim = claim;
        this.storageClass = storageClass;
        this.binding = assumeCache.get(claim);
        this.free = storage.freeVolumes(storageClass.ref().name())
                .search(volume -> claim.accepts(volume) && !assumeCache.involves(volume.ref()));
        CsiDriverFacts driver = storage.get(CsiDriverFacts.class, storageClass.provisioner());
        this.capacity = driver != null && driver.reportsCapacity()
                ? storage.capacity(storageClass.ref().name())
                        .search(capacity -> claim.spec().fitsIn(capacity.maxVolumeSize()))
                : null;
        this.noVolume = new VolumeSource.NoVolume("have no free volume that suits " + claim.displayName());
        this.outsideTopology = new VolumeSource.NoVolume("are outside the allowed topologies of "
                + storageClass.displayName() + ", which " + claim.displayName() + " uses");
        this.noCapacity = new VolumeSource.NoVolume(
                "have too little capacity in " + storageClass.displayName() + " for " + claim.displayName());
        this.sourceFinder = binding == null ? withoutAssumedBinding(storage) : withAssumedBinding(binding, storage);
    }

    PersistentVolumeClaimFacts claim() {
        return claim;
    }

    /** {@code taken} are the volumes that the pod's other claims get on this node. */
    VolumeSource sourceOn(NodeFacts node, List<PersistentVolumeFacts> taken) {
        return sourceFinder.find(node, taken);
    }

    private VolumeSourceFinder withoutAssumedBinding(StorageObjectCache storage) {
        if (claim.selectedNode() != null) {
            return onlyOn(claim.selectedNode(), "is being provisioned for another node", this::provisioned);
        }
        PersistentVolumeFacts reserved = storage.reservedVolumes(claim.ref()).stream()
                .filter(claim::accepts)
                .findFirst()
                .orElse(null);
        if (reserved != null) {
            VolumeSource.NoVolume unreachable = unreachable(reserved.ref());
            return (node, taken) -> reserved.nodeAffinity().matches(node.labels())
                    ? new VolumeSource.ExistingVolume(reserved)
                    : storageClass.canProvision() ? provisioned(node) : unreachable;
        }
        return (node, taken) -> {
            PersistentVolumeFacts volume = free.first(node, taken);
            return volume == null ? provisioned(node) : new VolumeSource.ExistingVolume(volume);
        };
    }

    /**
     * A claim that many nodes can share is allowed on any node while its volume is yet to be provisioned. Provisioning
     * starts only once the whole gang is placed, so limiting the claim to one node could block the gang for ever. Each
     * pod checks the volume's node affinity once the volume exists.
     */
    private VolumeSourceFinder withAssumedBinding(AssumedBinding assumed, StorageObjectCache storage) {
        ObjectRef assumedVolume = assumed.volume();
        if (assumedVolume != null) {
            PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, assumedVolume);
            VolumeSource.NoVolume unreachable = unreachable(assumedVolume);
            return (node, taken) -> volume != null && volume.nodeAffinity().matches(node.labels())
                    ? new VolumeSource.ExistingVolume(volume)
                    : unreachable;
        }
        if (claim.spec().allowsManyNodes()) {
            return (_, _) -> new VolumeSource.ProvisionedVolume();
        }
        return onlyOn(
                requireNonNullElse(claim.selectedNode(), assumed.node().name()),
                "serves one node only and is to be provisioned for another",
                _ -> new VolumeSource.ProvisionedVolume());
    }

    private VolumeSourceFinder onlyOn(String name, String why, Function<NodeFacts, VolumeSource> there) {
        var elsewhere = new VolumeSource.NoVolume("cannot use " + claim.displayName() + ", which " + why);
        return (node, taken) -> node.name().equals(name) ? there.apply(node) : elsewhere;
    }

    private VolumeSource.NoVolume unreachable(ObjectRef volume) {
        return new VolumeSource.NoVolume("do not match the node affinity of "
                + PersistentVolumeFacts.displayName(volume.name()) + ", which is reserved for " + claim.displayName());
    }

    private VolumeSource provisioned(NodeFacts node) {
        if (!storageClass.canProvision()) {
            return noVolume;
        }
        if (!storageClass.allowedTopologies().matches(node.labels())) {
            return outsideTopology;
        }
        return capacity == null || capacity.first(node, List.of()) != null
                ? new VolumeSource.ProvisionedVolume()
                : noCapacity;
    }

    /**
     * An existing volume scores the fraction of it that the claim uses. A shared volume that is yet to be provisioned
     * scores 1 in the zone of its first pod, where it is sure to be usable.
     */
    double score(VolumeSource source, NodeFacts node) {
        if (source instanceof VolumeSource.ExistingVolume(PersistentVolumeFacts volume)) {
            double used = requireNonNull(claim.spec().size()).doubleValue()
                    / requireNonNullElse(volume.spec().size(), BigDecimal.ZERO).doubleValue();
            return used < 1 ? used : 1;
        }
        boolean near = binding != null
                && storageClass.allowedTopologies().matches(node.labels())
                && Objects.equals(
                        binding.node().labels().get(VolumeZones.ZONE),
                        node.labels().get(VolumeZones.ZONE));
        return near ? 1 : 0;
    }
}
