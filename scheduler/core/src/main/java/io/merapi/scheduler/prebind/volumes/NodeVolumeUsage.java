package io.merapi.scheduler.prebind.volumes;

import io.merapi.scheduler.facts.volumes.CsiNodeFacts;
import io.merapi.scheduler.facts.volumes.CsiVolumeId;
import io.merapi.scheduler.facts.volumes.InlineDisk;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.facts.volumes.VolumeAttachmentFacts;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the volumes that bound and assumed pods use on each node, for attach limits and for conflicts between pods.
 */
final class NodeVolumeUsage {
    private final StorageObjectCache storage;
    private final Map<String, VolumesOnNode> nodes = new HashMap<>();
    private final Map<String, Map<String, Integer>> nodesByClaim = new HashMap<>();
    private long objectsVersion;

    /**
     * The volumes of the pods on one node. Claims are stored by name and looked up on use, because a claim can be seen
     * after its pod, or change later.
     */
    private static final class VolumesOnNode {
        final Map<String, Integer> claims = new HashMap<>();
        final Map<InlineDisk, Integer> disks = new HashMap<>();
        final Map<CsiVolumeId, Integer> csiVolumes = new HashMap<>();

        @Nullable
        AttachedVolumes attached;
    }

    /**
     * A node's volumes by CSI driver. {@code used} are those that pods use. {@code total} also counts those that are
     * still attached after their pods have gone.
     */
    private record AttachedVolumes(long objectsVersion, Map<String, Set<String>> used, Map<String, Integer> total) {}

    NodeVolumeUsage(StorageObjectCache storage) {
        this.storage = storage;
    }

    void objectsChanged() {
        objectsVersion++;
    }

    /** Adds a pod's volumes if {@code change} is 1, and removes them if it is -1. */
    void count(PodVolumes podVolumes, String node, int change) {
        VolumesOnNode here = nodes.computeIfAbsent(node, _ -> new VolumesOnNode());
        here.attached = null;
        for (PodVolumes.ClaimReference claim : podVolumes.claims()) {
            addCount(here.claims, claim.key(), change);
            if (!claim.isEphemeral()) {
                Map<String, Integer> users = nodesByClaim.computeIfAbsent(claim.key(), _ -> new HashMap<>());
                addCount(users, node, change);
                if (users.isEmpty()) {
                    nodesByClaim.remove(claim.key());
                }
            }
        }
        podVolumes.disks().forEach(disk -> addCount(here.disks, disk, change));
        podVolumes.csiVolumes().forEach(csiVolumeId -> addCount(here.csiVolumes, csiVolumeId, change));
        if (here.claims.isEmpty() && here.disks.isEmpty() && here.csiVolumes.isEmpty()) {
            nodes.remove(node);
        }
    }

    private static <K> void addCount(Map<K, Integer> counts, K key, int change) {
        counts.merge(key, change, (count, more) -> count + more == 0 ? null : count + more);
    }

    /** The nodes of the pods that name this claim. */
    Set<String> nodesUsing(PersistentVolumeClaimFacts claim) {
        return nodesByClaim.getOrDefault(claim.ref().key(), Map.of()).keySet();
    }

    boolean conflicts(InlineDisk disk, String node) {
        VolumesOnNode here = nodes.get(node);
        return here != null && here.disks.keySet().stream().anyMatch(disk::conflictsWith);
    }

    /** Whether attaching these volumes, which are distinct and of one driver, would exceed the node's limit. */
    boolean exceedsAttachLimit(String driver, Collection<CsiVolumeId> volumes, String node) {
        CsiNodeFacts csiNode = storage.get(CsiNodeFacts.class, node);
        Integer limit = csiNode == null ? null : csiNode.limits().get(driver);
        if (csiNode == null || limit == null) {
            return false;
        }
        AttachedVolumes attached = attached(csiNode);
        Set<String> used = attached.used().getOrDefault(driver, Set.of());
        int added = 0;
        for (CsiVolumeId volume : volumes) {
            if (csiNode.countsTowardLimit(volume) && !used.contains(volume.id())) {
                added++;
            }
        }
        return added > 0 && attached.total().getOrDefault(driver, 0) + added > limit;
    }

    private AttachedVolumes attached(CsiNodeFacts csiNode) {
        VolumesOnNode here = nodes.get(csiNode.ref().name());
        if (here == null) {
            return attached(csiNode, List.of());
        }
        if (here.attached == null || here.attached.objectsVersion() != objectsVersion) {
            here.attached = attached(
                    csiNode,
                    Stream.concat(
                                    here.csiVolumes.keySet().stream(),
                                    here.claims.keySet().stream().map(storage::csiVolumeId))
                            .filter(volume -> volume != null && csiNode.countsTowardLimit(volume))
                            .toList());
        }
        return here.attached;
    }

    private AttachedVolumes attached(CsiNodeFacts csiNode, List<CsiVolumeId> inUse) {
        Collection<VolumeAttachmentFacts> attachments =
                storage.attachments(csiNode.ref().name());
        if (inUse.isEmpty() && attachments.isEmpty()) {
            return new AttachedVolumes(objectsVersion, Map.of(), Map.of());
        }
        var used = new HashMap<String, Set<String>>();
        var all = new HashSet<CsiVolumeId>();
        for (CsiVolumeId volume : inUse) {
            used.computeIfAbsent(volume.driver(), _ -> new HashSet<>()).add(volume.id());
            all.add(new CsiVolumeId(volume.driver(), volume.id(), null));
        }
        for (VolumeAttachmentFacts attachment : attachments) {
            PersistentVolumeFacts volume = storage.get(PersistentVolumeFacts.class, attachment.volume());
            if (volume != null
                    && volume.csiVolumeId() != null
                    && volume.csiVolumeId().plugin() == null) {
                all.add(new CsiVolumeId(
                        attachment.driver(), volume.csiVolumeId().id(), null));
            }
        }
        var total = new HashMap<String, Integer>();
        all.forEach(volume -> addCount(total, volume.driver(), 1));
        return new AttachedVolumes(objectsVersion, used, total);
    }
}
