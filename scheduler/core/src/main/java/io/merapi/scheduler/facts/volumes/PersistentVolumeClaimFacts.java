package io.merapi.scheduler.facts.volumes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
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
 * @param problem why no pod may start with it, as the rest of a sentence that starts with its name
 */
public record PersistentVolumeClaimFacts(
        ObjectRef ref,
        String version,
        VolumeSpec spec,
        Selector selector,
        String owner,
        String volume,
        boolean bound,
        @Nullable String selectedNode,
        @Nullable String problem)
        implements StorageFacts {
    public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    private static final String BIND_COMPLETED = "pv.kubernetes.io/bind-completed";

    public static PersistentVolumeClaimFacts of(PersistentVolumeClaim claim) {
        ObjectMeta metadata = claim.getMetadata();
        PersistentVolumeClaimSpec spec = requireNonNullElse(claim.getSpec(), new PersistentVolumeClaimSpec());
        Map<String, String> annotations = WireValues.mapOrEmpty(metadata.getAnnotations());
        String volume = WireValues.textOr(spec.getVolumeName(), "");
        return new PersistentVolumeClaimFacts(
                ObjectRef.of(metadata),
                WireValues.textOr(metadata.getResourceVersion(), ""),
                VolumeSpec.of(claim),
                spec.getSelector() == null ? Selector.EVERYTHING : Selector.of(spec.getSelector()),
                Owners.controllerOf(metadata).map(OwnerReference::getUid).orElse(""),
                volume,
                !volume.isEmpty() && annotations.containsKey(BIND_COMPLETED),
                annotations.get(SELECTED_NODE),
                problem(claim, volume));
    }

    private static @Nullable String problem(PersistentVolumeClaim claim, String volume) {
        if (claim.getStatus() != null && "Lost".equals(claim.getStatus().getPhase())) {
            return "has lost its volume " + WireValues.quote(volume);
        }
        return claim.getMetadata().getDeletionTimestamp() == null ? null : "is being deleted";
    }

    public PersistentVolumeClaimFacts withVersion(String otherVersion) {
        return new PersistentVolumeClaimFacts(
                ref, otherVersion, spec, selector, owner, volume, bound, selectedNode, problem);
    }

    /** Whether the claim can bind to this volume, which must be free or reserved for it. */
    public boolean accepts(PersistentVolumeFacts offered) {
        if (offered.terminating() || !spec.isMetBy(offered.spec())) {
            return false;
        }
        return offered.isReservedFor(ref)
                || (offered.isFree()
                        && offered.spec().accessModes().containsAll(spec.accessModes())
                        && selector.matches(offered.labels()));
    }

    public String displayName() {
        return displayName(ref.name());
    }

    public static String displayName(String name) {
        return "volume claim \"" + name + "\"";
    }
}
