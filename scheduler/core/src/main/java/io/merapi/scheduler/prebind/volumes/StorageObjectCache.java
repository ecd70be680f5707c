package io.merapi.scheduler.prebind.volumes;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.CsiNodeFacts;
import io.merapi.scheduler.facts.volumes.CsiStorageCapacityFacts;
import io.merapi.scheduler.facts.volumes.CsiVolumeId;
import io.merapi.scheduler.facts.volumes.InTreeVolumePlugin;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.StorageClassFacts;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import io.merapi.scheduler.facts.volumes.VolumeAttachmentFacts;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The claims, volumes, storage classes and CSI objects as they were last seen, with indexes for placement. */
final class StorageObjectCache {
    private static final Comparator<PersistentVolumeFacts> SMALLEST_FIRST = Comparator.comparing(
                    (PersistentVolumeFacts volume) ->
                            requireNonNull(volume.spec().size()))
            .thenComparing(volume -> volume.ref().name());

    private final Map<Class<?>, Map<String, StorageFacts>> objects = new HashMap<>();
    private final Map<String, NodeLabelIndex<PersistentVolumeFacts>> freeByClass = new HashMap<>();
    private final Map<String, NodeLabelIndex<CsiStorageCapacityFacts>> capacityByClass = new HashMap<>();
    private final Map<String, Map<String, PersistentVolumeFacts>> reservedByClaim = new HashMap<>();
    private final Map<String, Map<String, VolumeAttachmentFacts>> attachmentsByNode = new HashMap<>();

    /**
     * Stores or deletes an object, and returns its previous facts. The deletion of an earlier object with the same name
     * is ignored.
     */
    @Nullable
    StorageFacts replace(StorageFacts facts) {
        String key = facts.ref().key();
        StorageFacts old;
        if (facts instanceof StorageFacts.Deleted deleted) {
            old = get(deleted.kind(), key);
            if (old == null || !old.ref().equals(deleted.ref())) {
                return null;
            }
            ofKind(deleted.kind()).remove(key);
        } else {
            old = ofKind(facts.getClass()).put(key, facts);
        }
        if (old != null) {
            index(old, false);
        }
        index(facts, true);
        return old;
    }

    private Map<String, StorageFacts> ofKind(Class<?> kind) {
        return objects.computeIfAbsent(kind, _ -> new HashMap<>());
    }

    private void index(StorageFacts facts, boolean present) {
        if (facts instanceof PersistentVolumeFacts volume && volume.isFree()) {
            updateNodeIndex(
                    freeByClass, volume.spec().storageClass(), volume, present, StorageObjectCache::newVolumeIndex);
        } else if (facts instanceof PersistentVolumeFacts volume && volume.claim() != null) {
            updateNameIndex(reservedByClaim, volume.claim().key(), volume, present);
        } else if (facts instanceof CsiStorageCapacityFacts capacity) {
            updateNodeIndex(
                    capacityByClass, capacity.storageClass(), capacity, present, StorageObjectCache::newCapacityIndex);
        } else if (facts instanceof VolumeAttachmentFacts attachment) {
            updateNameIndex(attachmentsByNode, attachment.node(), attachment, present);
        }
    }

    private static <T> void updateNodeIndex(
            Map<String, NodeLabelIndex<T>> index,
            String key,
            T facts,
            boolean present,
            Supplier<NodeLabelIndex<T>> empty) {
        NodeLabelIndex<T> byNode = index.computeIfAbsent(key, _ -> empty.get());
        if (present) {
            byNode.add(facts);
        } else {
            byNode.remove(facts);
        }
        if (byNode.isEmpty()) {
            index.remove(key);
        }
    }

    private static <T extends StorageFacts> void updateNameIndex(
            Map<String, Map<String, T>> index, String key, T facts, boolean present) {
        Map<String, T> byName = index.computeIfAbsent(key, _ -> new TreeMap<>());
        if (present) {
            byName.put(facts.ref().name(), facts);
        } else {
            byName.remove(facts.ref().name());
        }
        if (byName.isEmpty()) {
            index.remove(key);
        }
    }

    private static NodeLabelIndex<PersistentVolumeFacts> newVolumeIndex() {
        return new NodeLabelIndex<>(SMALLEST_FIRST, PersistentVolumeFacts::nodeAffinity);
    }

    private static NodeLabelIndex<CsiStorageCapacityFacts> newCapacityIndex() {
        return new NodeLabelIndex<>(
                Comparator.comparing(capacity -> capacity.ref().key()), CsiStorageCapacityFacts::nodes);
    }

    <T extends StorageFacts> @Nullable T get(Class<T> kind, String key) {
        return kind.cast(objects.getOrDefault(kind, Map.of()).get(key));
    }

    /** Null if the object with this UID is gone, even if another has its name. */
    <T extends StorageFacts> @Nullable T get(Class<T> kind, ObjectRef ref) {
        T found = get(kind, ref.key());
        return found != null && found.ref().equals(ref) ? found : null;
    }

    NodeLabelIndex<PersistentVolumeFacts> freeVolumes(String storageClass) {
        return freeByClass.getOrDefault(storageClass, newVolumeIndex());
    }

    NodeLabelIndex<CsiStorageCapacityFacts> capacity(String storageClass) {
        return capacityByClass.getOrDefault(storageClass, newCapacityIndex());
    }

    /** The volumes whose claimRef has the claim's name. */
    Collection<PersistentVolumeFacts> reservedVolumes(ObjectRef claim) {
        return reservedByClaim.getOrDefault(claim.key(), Map.of()).values();
    }

    Collection<VolumeAttachmentFacts> attachments(String node) {
        return attachmentsByNode.getOrDefault(node, Map.of()).values();
    }

    /** The volume that a CSI driver attaches for the claim, or a placeholder until the claim has one. */
    @Nullable
    CsiVolumeId csiVolumeId(String claimKey) {
        PersistentVolumeClaimFacts claim = get(PersistentVolumeClaimFacts.class, claimKey);
        if (claim == null) {
            return null;
        }
        PersistentVolumeFacts volume = get(PersistentVolumeFacts.class, claim.volume());
        if (volume != null) {
            return volume.csiVolumeId();
        }
        StorageClassFacts storageClass =
                get(StorageClassFacts.class, claim.spec().storageClass());
        return storageClass == null ? null : CsiVolumeId.placeholder(storageClass.provisioner(), claim.ref());
    }

    /** Whether the node affinity of a bound volume lets a node use it. */
    boolean matchesNodeAffinity(PersistentVolumeFacts volume, NodeFacts node) {
        InTreeVolumePlugin plugin =
                volume.csiVolumeId() == null ? null : volume.csiVolumeId().plugin();
        CsiNodeFacts csiNode = plugin == null ? null : get(CsiNodeFacts.class, node.name());
        if (plugin != null && csiNode != null && csiNode.migrated().contains(plugin)) {
            return plugin.migratedAffinity(volume.nodeAffinity(), volume.labels())
                    .matches(node.labels());
        }
        return volume.nodeAffinity().matches(node.labels());
    }
}
