package io.merapi.scheduler.prebind.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.VolumeZones;
import io.merapi.scheduler.prebind.AssumedClaims.Lost;
import io.merapi.scheduler.prebind.AssumedClaims.Pending;
import io.merapi.scheduler.prebind.AssumedClaims.PreBindStatus;
import io.merapi.scheduler.prebind.AssumedClaims.Ready;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One PersistentVolumeClaim of a pod that has a node and is not bound yet.
 *
 * @param checksZones whether the zone labels of the volume must match the node
 * @param user the pod's part in the assumed binding, or null if the claim was already bound
 */
record AssumedPodClaim(ObjectRef claim, boolean checksZones, AssumedBinding.@Nullable PodUsingClaim user) {
    PreBindStatus preBindStatus(NodeFacts node, StorageObjectCache storage) {
        PersistentVolumeClaimFacts current = storage.get(PersistentVolumeClaimFacts.class, claim);
        if (current == null) {
            return new Lost(PersistentVolumeClaimFacts.displayName(claim.name()) + " was deleted");
        }
        if (current.problem() != null) {
            return new Lost(current.displayName() + " " + current.problem());
        }
        if (user != null && current.volume().isEmpty()) {
            return user.binding().preBindStatus(current, node, storage);
        }
        PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, current.volume());
        String volumeName = PersistentVolumeFacts.displayName(current.volume());
        if (volume == null || !current.bound()) {
            // A claim and its new volume come through separate watches, in either order.
            return user == null
                    ? new Lost(current.displayName() + " no longer has " + volumeName)
                    : new Pending(List.of(), current.displayName() + " to be bound to " + volumeName);
        }
        return storage.matchesNodeAffinity(volume, node)
                        && (!checksZones || VolumeZones.of(volume.labels()).matches(node.labels()))
                ? new Ready()
                : new Lost(volumeName + " of " + current.displayName() + " cannot be used on node \"" + node.name()
                        + "\"");
    }
}
