package io.merapi.scheduler.storage;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import io.merapi.api.labels.Selector;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A PersistentVolumeClaim.
 *
 * @param owner the UID of its controller, or empty
 * @param volume the name of its volume, or empty
 * @param bound whether the volume controller has finished binding it
 * @param selectedNode the node that it is to be provisioned for
 * @param fault why no pod may start with it, worded to follow its name
 */
record ClaimFacts(
        ObjectRef ref,
        String version,
        Spec spec,
        Selector selector,
        String owner,
        String volume,
        boolean bound,
        @Nullable String selectedNode,
        @Nullable String fault)
        implements StorageFact {
    static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    private static final String BIND_COMPLETED = "pv.kubernetes.io/bind-completed";

    static ClaimFacts of(PersistentVolumeClaim claim) {
        ObjectMeta metadata = claim.getMetadata();
        PersistentVolumeClaimSpec spec = requireNonNullElse(claim.getSpec(), new PersistentVolumeClaimSpec());
        Map<String, String> annotations = Wire.map(metadata.getAnnotations());
        String volume = Wire.text(spec.getVolumeName(), "");
        return new ClaimFacts(
                ObjectRef.of(metadata),
                Wire.text(metadata.getResourceVersion(), ""),
                Spec.of(claim),
                spec.getSelector() == null ? Selector.EVERYTHING : Selector.of(spec.getSelector()),
                Owners.controllerOf(metadata).map(OwnerReference::getUid).orElse(""),
                volume,
                !volume.isEmpty() && annotations.containsKey(BIND_COMPLETED),
                annotations.get(SELECTED_NODE),
                fault(claim, volume));
    }

    private static @Nullable String fault(PersistentVolumeClaim claim, String volume) {
        if (claim.getStatus() != null && "Lost".equals(claim.getStatus().getPhase())) {
            return "has lost its volume " + Wire.quote(volume);
        }
        return claim.getMetadata().getDeletionTimestamp() == null ? null : "is being deleted";
    }

    ClaimFacts at(String otherVersion) {
        return new ClaimFacts(ref, otherVersion, spec, selector, owner, volume, bound, selectedNode, fault);
    }

    /** Whether it may take a volume that is free or reserved for it. */
    boolean accepts(VolumeFacts offered) {
        if (offered.terminating() || !spec.isMetBy(offered.spec())) {
            return false;
        }
        return offered.isReservedFor(ref)
                || (offered.isFree()
                        && offered.spec().accessModes().containsAll(spec.accessModes())
                        && selector.matches(offered.labels()));
    }

    String title() {
        return title(ref.name());
    }

    static String title(String name) {
        return "volume claim \"" + name + "\"";
    }
}
