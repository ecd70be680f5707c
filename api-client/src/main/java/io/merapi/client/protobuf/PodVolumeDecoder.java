package io.merapi.client.protobuf;

import io.merapi.api.pod.PartialVolume;
import io.merapi.api.pod.PodVolumeWrites;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decodes a pod's volumes, and the volume mounts of a pod that is being deleted, from protobuf. */
final class PodVolumeDecoder {
    /**
     * The field numbers of emptyDir, gitRepo, secret, downwardAPI, configMap, projected and image, whose data ends with
     * the pod.
     */
    private static final Set<Integer> END_WITH_POD = Set.of(2, 5, 6, 16, 19, 26, 30);

    /**
     * For the field number of each type of volume that can be read-only, the number of its own field {@code readOnly}.
     */
    private static final Map<Integer, Integer> READ_ONLY_FIELDS = Map.ofEntries(
            Map.entry(3, 4), // gcePersistentDisk
            Map.entry(4, 4), // awsElasticBlockStore
            Map.entry(7, 3), // nfs
            Map.entry(8, 6), // iscsi
            Map.entry(9, 3), // glusterfs
            Map.entry(10, 2), // persistentVolumeClaim
            Map.entry(11, 8), // rbd
            Map.entry(12, 4), // flexVolume
            Map.entry(13, 3), // cinder
            Map.entry(14, 6), // cephfs
            Map.entry(17, 4), // fc
            Map.entry(18, 3), // azureFile
            Map.entry(21, 3), // quobyte
            Map.entry(22, 5), // azureDisk
            Map.entry(24, 3), // portworxVolume
            Map.entry(25, 10), // scaleIO
            Map.entry(27, 4), // storageos
            Map.entry(28, 2)); // csi

    private PodVolumeDecoder() {}

    /**
     * Returns null for a volume that does not limit the pod's nodes, such as the service account token of nearly every
     * pod.
     */
    static @Nullable PartialVolume schedulingVolume(ProtobufReader in) throws IOException {
        String name = in.string(1);
        ProtobufReader source = in.message(2);
        if (!source.next()) {
            return null;
        }
        return switch (source.field()) {
            case 3 -> {
                ProtobufReader disk = source.message();
                yield new PartialVolume.GcePersistentDisk(disk.string(1), disk.bool(4));
            }
            case 4 -> new PartialVolume.AwsEbsVolume(source.message().string(1));
            case 8 -> {
                ProtobufReader disk = source.message();
                yield new PartialVolume.IscsiVolume(disk.string(2), disk.bool(6));
            }
            case 10 -> new PartialVolume.PvcVolume(source.message().string(1));
            case 11 -> rbd(source.message());
            case 13 -> new PartialVolume.CinderVolume(source.message().string(1));
            case 22 -> new PartialVolume.AzureDisk(source.message().string(2));
            case 24 -> new PartialVolume.PortworxVolume(source.message().string(1));
            case 29 -> new PartialVolume.EphemeralVolume(name);
            default -> null;
        };
    }

    private static PartialVolume rbd(ProtobufReader in) throws IOException {
        List<String> monitors = in.fromStart().strings(1);
        String image = in.string(2);
        return new PartialVolume.RbdVolume(monitors, in.string(4), image, in.bool(8));
    }

    /** Makes a second pass over a pod's spec. */
    static PodVolumeWrites volumeAccess(ProtobufReader spec) throws IOException {
        var access = new PodVolumeWrites(new ArrayList<>(), new HashSet<>(), new HashSet<>());
        while (spec.next()) {
            switch (spec.field()) {
                case 1 -> addIfWritable(access, spec.message());
                case 2, 20 -> addMounts(access, spec.message());
                // An ephemeral container wraps the fields of a container in its field 1.
                case 34 -> addMounts(access, spec.message().message(1));
                default -> {}
            }
        }
        return access;
    }

    private static void addIfWritable(PodVolumeWrites access, ProtobufReader volume) throws IOException {
        String name = volume.string(1);
        ProtobufReader source = volume.message(2);
        if (source.next() && !END_WITH_POD.contains(source.field())) {
            Integer readOnlyField = READ_ONLY_FIELDS.get(source.field());
            if (readOnlyField == null || !source.message().bool(readOnlyField)) {
                access.writableSources().add(name);
            }
        }
    }

    private static void addMounts(PodVolumeWrites access, ProtobufReader container) throws IOException {
        while (container.next()) {
            switch (container.field()) {
                case 9 -> {
                    ProtobufReader mount = container.message();
                    String volume = mount.string(1);
                    (mount.bool(2) ? access.mountedReadOnly() : access.mountedWritable()).add(volume);
                }
                case 21 -> access.mountedWritable().add(container.message().string(1));
                default -> {}
            }
        }
    }
}
