package io.merapi.scheduler.prebind.volumes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import org.jspecify.annotations.Nullable;

/** The writes that start a claim's binding, or take that back. Each holds only for the version that it was made from. */
final class VolumePatches {
    private static final String BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";

    private VolumePatches() {}

    /** Asks the provisioner for a volume that serves the node, or with null no longer does. */
    static ClaimWrite selectNode(PersistentVolumeClaimFacts claim, @Nullable String node) {
        ObjectNode patch = ClaimWrite.guarded(claim.ref(), claim.version());
        patch.withObject("/metadata/annotations").put(PersistentVolumeClaimFacts.SELECTED_NODE, node);
        return new ClaimWrite(PersistentVolumeClaim.class, claim.ref(), false, patch);
    }

    static ClaimWrite reserve(PersistentVolumeFacts volume, ObjectRef claim) {
        ObjectNode patch = ClaimWrite.guarded(volume.ref(), volume.version());
        if (volume.claim() == null) {
            // Without this mark, the volume would stay reserved if the claim were bound to another.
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
