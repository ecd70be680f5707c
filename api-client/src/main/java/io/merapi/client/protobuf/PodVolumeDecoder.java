package io.merapi.client.protobuf;

import io.fabric8.kubernetes.api.model.AWSElasticBlockStoreVolumeSource;
import io.fabric8.kubernetes.api.model.AzureDiskVolumeSource;
import io.fabric8.kubernetes.api.model.CinderVolumeSource;
import io.fabric8.kubernetes.api.model.EphemeralVolumeSource;
import io.fabric8.kubernetes.api.model.GCEPersistentDiskVolumeSource;
import io.fabric8.kubernetes.api.model.ISCSIVolumeSource;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimVolumeSource;
import io.fabric8.kubernetes.api.model.PortworxVolumeSource;
import io.fabric8.kubernetes.api.model.RBDVolumeSource;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@link PodDecoder} for the volumes that bear on where a pod may go: claims, and disks named in the pod. Of a pod that is
 * being deleted it also reads what {@link io.merapi.api.nodefailure.WritableVolumes} needs.
 */
final class PodVolumeDecoder {
    /** The numbers of emptyDir, gitRepo, secret, downwardAPI, configMap, projected and image, whose data ends with the pod. */
    private static final Set<Integer> END_WITH_POD = Set.of(2, 5, 6, 16, 19, 26, 30);

    /** For nfs, glusterfs, flexVolume, cephfs, fc, azureFile, quobyte, scaleIO, storageos and csi: the number of the field readOnly. */
    private static final Map<Integer, Integer> READ_ONLY_FIELDS =
            Map.of(7, 3, 9, 3, 12, 4, 14, 6, 17, 4, 18, 3, 21, 3, 25, 10, 27, 4, 28, 2);

    private PodVolumeDecoder() {}

    /** Nearly every pod has a volume of another sort, its token, so no Volume is made before the sort is known. */
    static void addIfRelevant(List<Volume> volumes, ProtobufReader in, boolean terminating) throws IOException {
        String name = in.string(1);
        ProtobufReader source = in.message(2);
        if (!source.next()) {
            return;
        }
        switch (source.field()) {
            case 3 -> added(volumes, name).setGcePersistentDisk(gce(source.message()));
            case 4 -> {
                ProtobufReader disk = source.message();
                String id = disk.string(1);
                added(volumes, name)
                        .setAwsElasticBlockStore(new AWSElasticBlockStoreVolumeSource(null, null, flag(disk, 4), id));
            }
            case 8 -> added(volumes, name).setIscsi(iscsi(source.message()));
            case 10 -> {
                ProtobufReader claim = source.message();
                added(volumes, name)
                        .setPersistentVolumeClaim(
                                new PersistentVolumeClaimVolumeSource(claim.string(1), flag(claim, 2)));
            }
            case 11 -> added(volumes, name).setRbd(rbd(source.message()));
            case 13 -> {
                ProtobufReader disk = source.message();
                String id = disk.string(1);
                added(volumes, name).setCinder(new CinderVolumeSource(null, flag(disk, 3), null, id));
            }
            case 22 -> added(volumes, name).setAzureDisk(azure(source.message()));
            case 24 -> {
                ProtobufReader disk = source.message();
                String id = disk.string(1);
                added(volumes, name).setPortworxVolume(new PortworxVolumeSource(null, flag(disk, 3), id));
            }
            case 29 -> added(volumes, name).setEphemeral(new EphemeralVolumeSource());
            default -> {
                if (terminating && mayBeWritable(source)) {
                    // A volume of no known kind counts as writable, which is all that need be said of this one.
                    added(volumes, name);
                }
            }
        }
    }

    private static boolean mayBeWritable(ProtobufReader source) throws IOException {
        Integer readOnly = READ_ONLY_FIELDS.get(source.field());
        return readOnly == null ? !END_WITH_POD.contains(source.field()) : flag(source.message(), readOnly) == null;
    }

    static VolumeMount mount(ProtobufReader in) throws IOException {
        var mount = new VolumeMount();
        mount.setName(in.string(1));
        mount.setReadOnly(flag(in, 2));
        return mount;
    }

    private static @Nullable Boolean flag(ProtobufReader in, int field) throws IOException {
        return in.seek(field) ? in.flag() : null;
    }

    private static Volume added(List<Volume> volumes, String name) {
        var volume = new Volume();
        volume.setName(name);
        volumes.add(volume);
        return volume;
    }

    private static GCEPersistentDiskVolumeSource gce(ProtobufReader in) throws IOException {
        var disk = new GCEPersistentDiskVolumeSource();
        disk.setPdName(in.string(1));
        disk.setReadOnly(flag(in, 4));
        return disk;
    }

    private static ISCSIVolumeSource iscsi(ProtobufReader in) throws IOException {
        var disk = new ISCSIVolumeSource();
        disk.setIqn(in.string(2));
        disk.setReadOnly(flag(in, 6));
        return disk;
    }

    private static RBDVolumeSource rbd(ProtobufReader in) throws IOException {
        var disk = new RBDVolumeSource();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> disk.getMonitors().add(in.stringOrEmpty());
                case 2 -> disk.setImage(in.string());
                case 4 -> disk.setPool(in.string());
                case 8 -> disk.setReadOnly(in.flag());
                default -> {}
            }
        }
        return disk;
    }

    private static AzureDiskVolumeSource azure(ProtobufReader in) throws IOException {
        var disk = new AzureDiskVolumeSource();
        disk.setDiskURI(in.string(2));
        disk.setReadOnly(flag(in, 5));
        return disk;
    }
}
