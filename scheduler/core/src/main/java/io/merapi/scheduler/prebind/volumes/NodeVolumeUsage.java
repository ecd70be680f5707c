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

/** The volumes that pods have on each node, whether they are bound there or only placed. */
final class NodeVolumeUsage {
    private final StorageObjectCache storage;
    private final Map<String, VolumesOnNode> nodes = new HashMap<>();
    private final Map<String, Map<String, Integer>> nodesByClaim = new HashMap<>();
    private long objectsVersion;

    /** Claims are kept by name and looked up late, for they may be seen after their pods, and change under them. */
    private static final class VolumesOnNode {
        final Map<String, Integer> claims = new HashMap<>();
        final Map<InlineDisk, Integer> disks = new HashMap<>();
        final Map<CsiVolumeId, Integer> csiVolumes = new HashMap<>();

        @Nullable
        AttachedVolumes attached;
    }

    /** By driver, the volumes that pods use, and how many are attached with those that no pod uses any more. */
    private record AttachedVolumes(long revision, Map<String, Set<String>> used, Map<String, Integer> total) {}

    NodeVolumeUsage(StorageObjectCache storage) {
        this.storage = storage;
    }

    void objectsChanged() {
        objectsVersion++;
    }

    /** Counts a pod in with 1, and out with -1. */
    void count(PodVolumes podVolumes, String node, int change) {
        VolumesOnNode here = nodes.computeIfAbsent(node, _ -> new VolumesOnNode());
        here.attached = null;
        for (PodVolumes.ClaimReference claim : podVolumes.claims()) {
            tally(here.claims, claim.key(), change);
            if (!claim.isEphemeral()) {
                Map<String, Integer> users = nodesByClaim.computeIfAbsent(claim.key(), _ -> new HashMap<>());
                tally(users, node, change);
                if (users.isEmpty()) {
                    nodesByClaim.remove(claim.key());
                }
            }
        }
        podVolumes.disks().forEach(inlineDisk -> tally(here.disks, inlineDisk, change));
        podVolumes.csiVolumes().forEach(csiVolumeId -> tally(here.csiVolumes, csiVolumeId, change));
        if (here.claims.isEmpty() && here.disks.isEmpty() && here.csiVolumes.isEmpty()) {
            nodes.remove(node);
        }
    }

    private static <K> void tally(Map<K, Integer> counts, K key, int change) {
        counts.merge(key, change, (count, more) -> count + more == 0 ? null : count + more);
    }

    /** The nodes of the pods that name this claim. */
    Set<String> nodesUsing(PersistentVolumeClaimFacts claim) {
        return nodesByClaim.getOrDefault(claim.ref().key(), Map.of()).keySet();
    }

    boolean conflicts(InlineDisk inlineDisk, String node) {
        VolumesOnNode here = nodes.get(node);
        return here != null && here.disks.keySet().stream().anyMatch(inlineDisk::conflictsWith);
    }

    /** Whether a node cannot attach these volumes, which are distinct and of one driver. */
    boolean exceedsAttachLimit(String driver, Collection<CsiVolumeId> volumes, String node) {
        CsiNodeFacts drivers = storage.get(CsiNodeFacts.class, node);
        Integer limit = drivers == null ? null : drivers.limits().get(driver);
        if (drivers == null || limit == null) {
            return false;
        }
        AttachedVolumes attachedVolumes = attached(drivers);
        Set<String> used = attachedVolumes.used().getOrDefault(driver, Set.of());
        int added = 0;
        for (CsiVolumeId volume : volumes) {
            if (drivers.countsTowardLimit(volume) && !used.contains(volume.id())) {
                added++;
            }
        }
        return added > 0 && attachedVolumes.total().getOrDefault(driver, 0) + added > limit;
    }

    private AttachedVolumes attached(CsiNodeFacts drivers) {
        VolumesOnNode here = nodes.get(drivers.ref().name());
        if (here == null) {
            return attached(drivers, List.of());
        }
        if (here.attached == null || here.attached.revision() != objectsVersion) {
            here.attached = attached(
                    drivers,
                    Stream.concat(
                                    here.csiVolumes.keySet().stream(),
                                    here.claims.keySet().stream().map(storage::csiVolumeId))
                            .filter(volume -> volume != null && drivers.countsTowardLimit(volume))
                            .toList());
        }
        return here.attached;
    }

    private AttachedVolumes attached(CsiNodeFacts drivers, List<CsiVolumeId> inUse) {
        Collection<VolumeAttachmentFacts> attachments =
                storage.attachments(drivers.ref().name());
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
        all.forEach(volume -> tally(total, volume.driver(), 1));
        return new AttachedVolumes(objectsVersion, used, total);
    }
}
