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
 * One claim of a pod that is placed.
 *
 * @param checksZones whether the zone labels of its volume must include the node
 * @param user null if the claim was bound already
 */
record AssumedPodClaim(ObjectRef claim, boolean checksZones, AssumedBinding.@Nullable PodUsingClaim user) {
    PreBindStatus preBindStatus(NodeFacts node, StorageObjectCache storage) {
        PersistentVolumeClaimFacts now = storage.get(PersistentVolumeClaimFacts.class, claim);
        if (now == null) {
            return new Lost(PersistentVolumeClaimFacts.displayName(claim.name()) + " was deleted");
        }
        if (now.problem() != null) {
            return new Lost(now.displayName() + " " + now.problem());
        }
        if (user != null && now.volume().isEmpty()) {
            return user.binding().preBindStatus(now, node, storage);
        }
        PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, now.volume());
        String title = PersistentVolumeFacts.displayName(now.volume());
        if (volume == null || !now.bound()) {
            // A claim and its new volume come through separate watches, in either order.
            return user == null
                    ? new Lost(now.displayName() + " no longer has " + title)
                    : new Pending(List.of(), now.displayName() + " to be bound to " + title);
        }
        return storage.matchesNodeAffinity(volume, node)
                        && (!checksZones || VolumeZones.of(volume.labels()).matches(node.labels()))
                ? new Ready()
                : new Lost(title + " of " + now.displayName() + " cannot be used on node \"" + node.name() + "\"");
    }
}
