package io.merapi.scheduler.prebind.volumes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import org.jspecify.annotations.Nullable;

/**
 * Builds the patches that start the binding of a claim, or undo that. Each applies only to the resourceVersion that it
 * was built from.
 */
final class VolumePatches {
    private static final String BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";

    private VolumePatches() {}

    /** Asks the provisioner for a volume that the node can use. A null node withdraws the request. */
    static ClaimWrite selectNode(PersistentVolumeClaimFacts claim, @Nullable String node) {
        ObjectNode patch = ClaimWrite.guarded(claim.ref(), claim.version());
        patch.withObject("/metadata/annotations").put(PersistentVolumeClaimFacts.SELECTED_NODE, node);
        return new ClaimWrite(PersistentVolumeClaim.class, claim.ref(), false, patch);
    }

    static ClaimWrite reserve(PersistentVolumeFacts volume, ObjectRef claim) {
        ObjectNode patch = ClaimWrite.guarded(volume.ref(), volume.version());
        if (volume.claim() == null) {
            // Without this annotation, the volume would stay reserved if the claim were bound to another volume.
            patch.withObject("/metadata/annotations").put(BOUND_BY_CONTROLLER, "yes");
        }
        patch.withObject("/spec/claimRef")
                .put("apiVersion", "v1")
                .put("kind", "PersistentVolumeClaim")
                .put("namespace", claim.namespace())
                .put("name", claim.name())
                .put("uid", claim.uid());
        return new ClaimWrite(PersistentVolume.class, volume.ref(), false, patch);
    }

    static ClaimWrite unreserve(PersistentVolumeFacts volume) {
        ObjectNode patch = ClaimWrite.guarded(volume.ref(), volume.version());
        patch.withObject("/metadata/annotations").putNull(BOUND_BY_CONTROLLER);
        patch.putObject("spec").putNull("claimRef");
        return new ClaimWrite(PersistentVolume.class, volume.ref(), false, patch);
    }
}
