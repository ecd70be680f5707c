package io.merapi.scheduler.prebind.volumes;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.StorageClassFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims.Lost;
import io.merapi.scheduler.prebind.AssumedClaims.Pending;
import io.merapi.scheduler.prebind.AssumedClaims.PreBindStatus;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The decision how an unbound claim gets its volume: by binding to an existing one, or by provisioning. All placed pods
 * that use the claim share this object.
 */
final class AssumedBinding {

    private final ObjectRef claim;
    private final @Nullable ObjectRef volume;
    private final SequencedSet<PodUsingClaim> users = new LinkedHashSet<>();
    private final Set<String> nodesWritten = new HashSet<>();
    private boolean reservationWritten;
    private @Nullable String selectedNode;
    private boolean provisioningFailed;

    /** One pod that relies on the binding. It is not a record, because two pods on the same node must be distinct. */
    final class PodUsingClaim {
        private final NodeFacts node;

        private PodUsingClaim(NodeFacts node) {
            this.node = node;
        }

        AssumedBinding binding() {
            return AssumedBinding.this;
        }

        /** Removes the pod, and returns whether it was the last. */
        boolean leave() {
            return users.remove(this) && users.isEmpty();
        }
    }

    /** A null volume means that one is to be provisioned. */
    AssumedBinding(PersistentVolumeClaimFacts claim, @Nullable ObjectRef volume) {
        this.claim = claim.ref();
        this.volume = volume;
        this.selectedNode = claim.selectedNode();
    }

    ObjectRef claim() {
        return claim;
    }

    @Nullable
    ObjectRef volume() {
        return volume;
    }

    /** The node of the pod that has used the binding longest. There must be one. */
    NodeFacts node() {
        return users.getFirst().node;
    }

    PodUsingClaim addUser(NodeFacts node) {
        var user = new PodUsingClaim(node);
        users.add(user);
        return user;
    }

    /**
     * Applies a change of the claim, and returns false if provisioning has failed. A provisioner reports that by
     * removing the selected-node annotation.
     */
    boolean update(PersistentVolumeClaimFacts current) {
        if (current.selectedNode() != null) {
            selectedNode = current.selectedNode();
        } else if (volume == null && selectedNode != null && current.volume().isEmpty()) {
            provisioningFailed = true;
        }
        return !provisioningFailed;
    }

    /** The status of a claim that does not name a volume yet. */
    PreBindStatus preBindStatus(PersistentVolumeClaimFacts current, NodeFacts node, StorageObjectCache storage) {
        return volume == null
                ? provisioningStatus(current, node, storage)
                : staticBindingStatus(current, volume, storage);
    }

    private PreBindStatus provisioningStatus(
            PersistentVolumeClaimFacts current, NodeFacts node, StorageObjectCache storage) {
        if (provisioningFailed) {
            return new Lost("no volume could be provisioned for " + current.displayName() + " on node \"" + selectedNode
                    + "\"");
        }
        if (storage.get(StorageClassFacts.class, current.spec().storageClass()) == null) {
            return new Lost(StorageClassFacts.displayName(current.spec().storageClass()) + " of "
                    + current.displayName() + " was deleted");
        }
        String awaited = "a volume to be provisioned for " + current.displayName();
        if (current.selectedNode() == null) {
            String first = users.isEmpty() ? node.name() : node().name();
            nodesWritten.add(first);
            return new Pending(List.of(VolumePatches.selectNode(current, first)), awaited);
        }
        return current.selectedNode().equals(node.name()) || current.spec().allowsManyNodes()
                ? new Pending(List.of(), awaited)
                : selectedElsewhere(current);
    }

    private PreBindStatus staticBindingStatus(
            PersistentVolumeClaimFacts current, ObjectRef assumedVolume, StorageObjectCache storage) {
        PersistentVolumeFacts candidate = storage.get(PersistentVolumeFacts.class, assumedVolume);
        String volumeName = PersistentVolumeFacts.displayName(assumedVolume.name());
        String awaited = current.displayName() + " to be bound to " + volumeName;
        if (candidate == null || candidate.terminating()) {
            return new Lost(volumeName + ", which was meant for " + current.displayName() + ", was deleted");
        }
        if (claim.equals(candidate.claim())) {
            return new Pending(List.of(), awaited);
        }
        if (candidate.claim() != null && !candidate.isReservedFor(claim)) {
            return new Lost(volumeName + ", which was meant for " + current.displayName() + ", went to another claim");
        }
        if (!current.accepts(candidate)) {
            return new Lost(volumeName + " no longer suits " + current.displayName());
        }
        if (current.selectedNode() != null) {
            return selectedElsewhere(current);
        }
        reservationWritten |= candidate.claim() == null;
        return new Pending(List.of(VolumePatches.reserve(candidate, claim)), awaited);
    }

    private static Lost selectedElsewhere(PersistentVolumeClaimFacts current) {
        return new Lost(current.displayName() + " is being provisioned for node "
                + WireValues.quote(requireNonNull(current.selectedNode())));
    }

    /** Undoes only what was written for this binding, and nothing once the claim names a volume. */
    List<ClaimWrite> rollbackWrites(StorageObjectCache storage) {
        PersistentVolumeClaimFacts current = storage.get(PersistentVolumeClaimFacts.class, claim);
        if (current != null && !current.volume().isEmpty()) {
            return List.of();
        }
        if (current != null && !provisioningFailed && nodesWritten.contains(current.selectedNode())) {
            return List.of(VolumePatches.selectNode(current, null));
        }
        PersistentVolumeFacts reserved =
                volume == null || !reservationWritten ? null : storage.get(PersistentVolumeFacts.class, volume);
        if (reserved == null || !reserved.available() || !claim.equals(reserved.claim())) {
            return List.of();
        }
        return List.of(VolumePatches.unreserve(reserved));
    }
}
