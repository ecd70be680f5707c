package io.merapi.scheduler.facts.volumes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachmentSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;

/** A VolumeAttachment. The volume is empty if it is not a PersistentVolume. */
public record VolumeAttachmentFacts(ObjectRef ref, String node, String driver, String volume) implements StorageFacts {
    public static VolumeAttachmentFacts of(VolumeAttachment attachment) {
        var spec = requireNonNullElse(attachment.getSpec(), new VolumeAttachmentSpec());
        return new VolumeAttachmentFacts(
                ObjectRef.of(attachment.getMetadata()),
                WireValues.textOr(spec.getNodeName(), ""),
                WireValues.textOr(spec.getAttacher(), ""),
                spec.getSource() == null
                        ? ""
                        : WireValues.textOr(spec.getSource().getPersistentVolumeName(), ""));
    }
}
