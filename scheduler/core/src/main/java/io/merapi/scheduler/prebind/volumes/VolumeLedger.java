package io.merapi.scheduler.prebind.volumes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.CSIDriver;
import io.fabric8.kubernetes.api.model.storage.CSINode;
import io.fabric8.kubernetes.api.model.storage.CSIStorageCapacity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.volumes.CsiDriverFacts;
import io.merapi.scheduler.facts.volumes.CsiNodeFacts;
import io.merapi.scheduler.facts.volumes.CsiStorageCapacityFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.facts.volumes.StorageClassFacts;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import io.merapi.scheduler.facts.volumes.VolumeAttachmentFacts;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.prebind.ClaimLedger.ClaimProblem;
import io.merapi.scheduler.prebind.ClaimUsage;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for volumes. It gives the answers of kube-scheduler's VolumeBinding, VolumeZone, VolumeRestrictions
 * and NodeVolumeLimits plugins, and each placed pod counts for the next.
 */
public final class VolumeLedger implements ClaimLedger<StorageFacts, PodVolumes> {
    public static final List<WatchedKind<?, StorageFacts>> WATCHED_KINDS = List.of(
            watchedKind(PersistentVolumeClaim.class, PersistentVolumeClaimFacts.class, PersistentVolumeClaimFacts::of),
            watchedKind(PersistentVolume.class, PersistentVolumeFacts.class, PersistentVolumeFacts::of),
            watchedKind(StorageClass.class, StorageClassFacts.class, StorageClassFacts::of),
            watchedKind(CSIDriver.class, CsiDriverFacts.class, CsiDriverFacts::of),
            watchedKind(CSIStorageCapacity.class, CsiStorageCapacityFacts.class, CsiStorageCapacityFacts::of),
            watchedKind(CSINode.class, CsiNodeFacts.class, CsiNodeFacts::of),
            watchedKind(VolumeAttachment.class, VolumeAttachmentFacts.class, VolumeAttachmentFacts::of));

    private final StorageObjectCache storage = new StorageObjectCache();
    private final NodeVolumeUsage nodeUsage = new NodeVolumeUsage(storage);
    private final VolumeAssumeCache assumeCache = new VolumeAssumeCache();
    private EnabledVolumeChecks enabled = new EnabledVolumeChecks(true, true, true);

    /** The filter of the last pod asked about, cached because it is used for many nodes. Every change drops it. */
    private @Nullable PodVolumeFilter podFilter;

    private static <T extends HasMetadata, F extends StorageFacts> WatchedKind<T, StorageFacts> watchedKind(
            Class<T> kind, Class<F> facts, Function<T, F> reader) {
        return new WatchedKind<>(kind, reader::apply, ref -> new StorageFacts.Deleted(facts, ref));
    }

    /** Volcano's predicate.VolumeBindingEnable, VolumeZoneEnable and NodeVolumeLimitsEnable. */
    public void configure(boolean binding, boolean zones, boolean limits) {
        enabled = new EnabledVolumeChecks(binding, zones, limits);
        podFilter = null;
    }

    @Override
    public boolean apply(StorageFacts facts) {
        StorageFacts old = storage.replace(facts);
        podFilter = null;
        if (facts instanceof PersistentVolumeClaimFacts claim) {
            assumeCache.claimChanged(claim);
        }
        if (differs(old, facts)) {
            nodeUsage.objectsChanged();
            return true;
        }
        // If only the resourceVersion changed, that matters only to pending writes, which must name the new one.
        return old != null && !facts.equals(old) && assumeCache.involves(facts.ref());
    }

    private static boolean differs(@Nullable StorageFacts old, StorageFacts facts) {
        return switch (facts) {
            case StorageFacts.Deleted _ -> old != null;
            case PersistentVolumeClaimFacts claim
            when old instanceof PersistentVolumeClaimFacts before ->
                !before.withVersion(claim.version()).equals(claim);
            case PersistentVolumeFacts volume
            when old instanceof PersistentVolumeFacts before ->
                !before.withVersion(volume.version()).equals(volume);
            default -> !facts.equals(old);
        };
    }

    @Override
    public @Nullable ClaimProblem claimProblem(PodVolumes podVolumes) {
        return podFilter(podVolumes).claimProblem();
    }

    @Override
    public @Nullable String filterReason(PodVolumes podVolumes, NodeFacts node) {
        return podFilter(podVolumes).filterReason(node);
    }

    @Override
    public double score(PodVolumes podVolumes, NodeFacts node) {
        return podFilter(podVolumes).score(node);
    }

    @Override
    public AssumedClaims assume(PodVolumes podVolumes, NodeFacts node) {
        return new AssumedVolumes(
                node, podFilter(podVolumes).assume(node), countBound(podVolumes, node.name()), storage, binding -> {
                    assumeCache.forget(binding);
                    podFilter = null;
                });
    }

    @Override
    public ClaimUsage countBound(PodVolumes podVolumes, String node) {
        if (podVolumes.equals(PodVolumes.NONE)) {
            return () -> {};
        }
        count(podVolumes, node, 1);
        return () -> count(podVolumes, node, -1);
    }

    /** Whether this claim or volume is set aside for a pod that is not bound yet. */
    public boolean isAssumed(ObjectRef object) {
        return assumeCache.involves(object);
    }

    private void count(PodVolumes podVolumes, String node, int change) {
        nodeUsage.count(podVolumes, node, change);
        podFilter = null;
    }

    private PodVolumeFilter podFilter(PodVolumes podVolumes) {
        if (podFilter == null || !podFilter.isFor(podVolumes)) {
            podFilter = new PodVolumeFilter(podVolumes, enabled, storage, nodeUsage, assumeCache);
        }
        return podFilter;
    }
}
