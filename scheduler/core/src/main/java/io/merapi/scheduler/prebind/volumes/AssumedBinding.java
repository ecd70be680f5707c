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

/** How an unbound claim is to get its volume. All pods that are placed with the claim hold the same promise. */
final class AssumedBinding {

    private final ObjectRef claim;
    private final @Nullable ObjectRef volume;
    private final SequencedSet<PodUsingClaim> users = new LinkedHashSet<>();
    private final Set<String> nodesWritten = new HashSet<>();
    private boolean reservationWritten;
    private @Nullable String selectedNode;
    private boolean provisioningFailed;

    /** One pod's part in it. Two pods on one node have a share each, so it is no record. */
    final class PodUsingClaim {
        private final NodeFacts node;

        private PodUsingClaim(NodeFacts node) {
            this.node = node;
        }

        AssumedBinding binding() {
            return AssumedBinding.this;
        }

        /** Whether it was the last. */
        boolean leave() {
            return users.remove(this) && users.isEmpty();
        }
    }

    /** With no volume, one is to be provisioned. */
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

    /** The node of the pod that has held it longest. Asked only while it is held. */
    NodeFacts node() {
        return users.getFirst().node;
    }

    PodUsingClaim addUser(NodeFacts node) {
        var user = new PodUsingClaim(node);
        users.add(user);
        return user;
    }

    /** Follows the claim, and tells whether the promise still stands. A provisioner gives up by removing the selected node. */
    boolean update(PersistentVolumeClaimFacts now) {
        if (now.selectedNode() != null) {
            selectedNode = now.selectedNode();
        } else if (volume == null && selectedNode != null && now.volume().isEmpty()) {
            provisioningFailed = true;
        }
        return !provisioningFailed;
    }

    /** For a claim that does not name a volume yet. */
    PreBindStatus preBindStatus(PersistentVolumeClaimFacts now, NodeFacts node, StorageObjectCache storage) {
        return volume == null ? provisioningStatus(now, node, storage) : staticBindingStatus(now, volume, storage);
    }

    private PreBindStatus provisioningStatus(
            PersistentVolumeClaimFacts now, NodeFacts node, StorageObjectCache storage) {
        if (provisioningFailed) {
            return new Lost(
                    "no volume could be provisioned for " + now.displayName() + " on node \"" + selectedNode + "\"");
        }
        if (storage.get(StorageClassFacts.class, now.spec().storageClass()) == null) {
            return new Lost(StorageClassFacts.displayName(now.spec().storageClass()) + " of " + now.displayName()
                    + " was deleted");
        }
        String awaited = "a volume to be provisioned for " + now.displayName();
        if (now.selectedNode() == null) {
            String first = users.isEmpty() ? node.name() : node().name();
            nodesWritten.add(first);
            return new Pending(List.of(VolumePatches.selectNode(now, first)), awaited);
        }
        return now.selectedNode().equals(node.name()) || now.spec().allowsManyNodes()
                ? new Pending(List.of(), awaited)
                : selectedElsewhere(now);
    }

    private PreBindStatus staticBindingStatus(
            PersistentVolumeClaimFacts now, ObjectRef assumedVolume, StorageObjectCache storage) {
        PersistentVolumeFacts offered = storage.get(PersistentVolumeFacts.class, assumedVolume);
        String title = PersistentVolumeFacts.displayName(assumedVolume.name());
        String awaited = now.displayName() + " to be bound to " + title;
        if (offered == null || offered.terminating()) {
            return new Lost(title + ", which was meant for " + now.displayName() + ", was deleted");
        }
        if (claim.equals(offered.claim())) {
            return new Pending(List.of(), awaited);
        }
        if (offered.claim() != null && !offered.isReservedFor(claim)) {
            return new Lost(title + ", which was meant for " + now.displayName() + ", went to another claim");
        }
        if (!now.accepts(offered)) {
            return new Lost(title + " no longer suits " + now.displayName());
        }
        if (now.selectedNode() != null) {
            return selectedElsewhere(now);
        }
        reservationWritten |= offered.claim() == null;
        return new Pending(List.of(VolumePatches.reserve(offered, claim)), awaited);
    }

    private static Lost selectedElsewhere(PersistentVolumeClaimFacts now) {
        return new Lost(now.displayName() + " is being provisioned for node "
                + WireValues.quote(requireNonNull(now.selectedNode())));
    }

    /** Takes back only what this promise wrote, and nothing once binding has begun. */
    List<ClaimWrite> rollbackWrites(StorageObjectCache storage) {
        PersistentVolumeClaimFacts now = storage.get(PersistentVolumeClaimFacts.class, claim);
        if (now != null && !now.volume().isEmpty()) {
            return List.of();
        }
        if (now != null && !provisioningFailed && nodesWritten.contains(now.selectedNode())) {
            return List.of(VolumePatches.selectNode(now, null));
        }
        PersistentVolumeFacts reserved =
                volume == null || !reservationWritten ? null : storage.get(PersistentVolumeFacts.class, volume);
        if (reserved == null || !reserved.available() || !claim.equals(reserved.claim())) {
            return List.of();
        }
        return List.of(VolumePatches.unreserve(reserved));
    }
}
