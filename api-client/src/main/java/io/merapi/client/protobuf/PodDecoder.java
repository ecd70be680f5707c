package io.merapi.client.protobuf;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;

/**
 * Decodes a {@link PartialPod} from protobuf, and skips every other field of the pod. The field numbers, here and in
 * the other decoders of this package, are those of {@code k8s.io/api/core/v1/generated.proto}.
 */
public final class PodDecoder {
    private PodDecoder() {}

    /** Throws {@link IllegalArgumentException} if a quantity is malformed. */
    public static PartialPod decode(ProtobufReader in) throws IOException {
        PartialPodMetadata metadata = metadata(in.message(1));
        ProtobufReader spec = in.message(2);
        return new PartialPod(
                metadata,
                PodSpecDecoder.decode(spec),
                PodStatusDecoder.decode(in.message(3)),
                metadata.deletionTimestamp() == null ? null : PodVolumeDecoder.volumeAccess(spec.fromStart()));
    }

    private static PartialPodMetadata metadata(ProtobufReader in) throws IOException {
        String name = "";
        String namespace = "";
        String uid = "";
        String resourceVersion = "";
        Instant created = Instant.EPOCH;
        Instant deletion = null;
        Long gracePeriodSeconds = null;
        var labels = new LinkedHashMap<String, String>();
        var annotations = new LinkedHashMap<String, String>();
        var owners = new ArrayList<OwnerReference>();
        var finalizers = new ArrayList<String>();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> name = in.string();
                case 3 -> namespace = in.string();
                case 5 -> uid = in.string();
                case 6 -> resourceVersion = in.string();
                case 8 -> created = requireNonNullElse(in.time(), Instant.EPOCH);
                case 9 -> deletion = in.time();
                case 10 -> gracePeriodSeconds = in.varint();
                case 11 -> in.putStringEntry(labels);
                case 12 -> in.putStringEntry(annotations);
                case 13 -> owners.add(ownerReference(in.message()));
                case 14 -> finalizers.add(in.string());
                default -> {}
            }
        }
        return new PartialPodMetadata(
                name,
                namespace,
                uid,
                resourceVersion,
                created,
                deletion,
                gracePeriodSeconds,
                labels,
                annotations,
                owners,
                finalizers);
    }

    private static OwnerReference ownerReference(ProtobufReader in) throws IOException {
        var owner = new OwnerReference();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> owner.setKind(in.stringOrNull());
                case 3 -> owner.setName(in.stringOrNull());
                case 4 -> owner.setUid(in.stringOrNull());
                case 5 -> owner.setApiVersion(in.stringOrNull());
                case 6 -> owner.setController(in.bool());
                case 7 -> owner.setBlockOwnerDeletion(in.bool());
                default -> {}
            }
        }
        return owner;
    }
}
