package io.merapi.scheduler.enqueue;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueUsage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangDeviceDemand;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.UnresolvableFitExplainer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Works out how much of an enqueued gang's minResources is charged to its queue before the gang uses it. */
public final class InqueueResources {
    /** How long a group's first pod is waited for. */
    private static final Duration FIRST_POD_TIMEOUT = Duration.ofMinutes(5);

    private final ClusterCache cache;
    private final Framework framework;
    private final UnresolvableFitExplainer fitErrors;
    private final Consumer<Gang> dependsOnLayout;

    /** {@code dependsOnLayout} is given each gang whose charge depends on the size of the cluster. */
    public InqueueResources(ClusterCache cache, Framework framework, Consumer<Gang> dependsOnLayout) {
        this.cache = cache;
        this.framework = framework;
        this.fitErrors = new UnresolvableFitExplainer(cache, framework);
        this.dependsOnLayout = dependsOnLayout;
    }

    /**
     * The part of the charge that is also kept free on the nodes. A vcjob has none, because its later tasks may be
     * hours away.
     */
    public ResourceVector toHoldOnNodes(Gang gang, CurrentCycle cycle) {
        return !gang.expectedPods().isVcjob()
                        && (gang.pods().count(PodStage.PLACED) > 0
                                ? gang.unassignedMinimum().isMet()
                                : gang.pods().isInitialized())
                ? of(gang, Map.of(), cycle).awaitingPods()
                : ResourceVector.NONE;
    }

    /** A gang that could never start is charged nothing, and neither is one that has begun to finish. */
    public QueueUsage of(Gang gang, Map<PodSetKey, Integer> pending, CurrentCycle cycle) {
        if (!gang.lifecycle().isEnqueued() || gang.minResources().isZero()) {
            return QueueUsage.ZERO;
        }
        ResourceVector minResources = minResources(gang, pending).max(minimumDevices(gang, pending));
        ResourceVector elastic = gang.used().excessOver(minResources);
        ResourceVector unused = minResources.excessOver(gang.used());
        boolean finishing = gang.startedPods() >= gang.minimum().total()
                && gang.pods().count(PodStage.PLACED) < gang.minimum().total();
        boolean assigned = gang.unassignedMinimum().isMet();
        // The tasks of a vcjob that wait for other tasks are in its minResources, but not yet in its minMember.
        boolean staged = assigned
                && gang.minResources().get(ResourceIndex.PODS) > gang.minimum().total();
        QueueUsage none = QueueUsage.ofInqueue(ResourceVector.NONE, ResourceVector.NONE, elastic);
        if (unused.isZero()
                || (finishing && !staged)
                || gang.isCompleted()
                || expectsNoPods(gang, cycle)
                || (assigned && !staged && gang.expectedPods().isVcjob())) {
            return none;
        }
        boolean waitsForCapacity = !assigned
                && (gang.expectedPods().isVcjob()
                        || (!pending.isEmpty() && IncompleteGangTimer.of(gang).since() == null));
        WaitReason reason = GangQueueingState.of(gang).waitReason();
        if (waitsForCapacity && reason != null && reason.code().mayNeverEnd()) {
            return none;
        }
        dependsOnLayout.accept(gang);
        if (fitErrors.ofMinResources(requireNonNull(gang.queue()), gang.minResources()) != null) {
            return none;
        }
        return waitsForCapacity
                ? QueueUsage.ofInqueue(ResourceVector.NONE, unused, elastic)
                : QueueUsage.ofInqueue(unused, ResourceVector.NONE, elastic);
    }

    /**
     * Its minResources, plus the GPUs that were chosen for its minimum, which the PodGroup cannot name, and the derived
     * resources.
     */
    private ResourceVector minResources(Gang gang, Map<PodSetKey, Integer> pending) {
        ResourceVector least = gang.minResources();
        if (!gang.gpuTasks().byRole().isEmpty() && !gang.unassignedMinimum().isMet()) {
            least = least.max(gang.used()
                    .plus(GangRequest.of(gang, gang.unassignedMinimum(), pending, framework)
                            .minResources()));
        }
        return cache.resources().hasGpus(least) ? withDerived(least, gang, pending) : least;
    }

    /** What the gang's minimum has and wants of DRA devices, which its PodGroup does not name. */
    private ResourceVector minimumDevices(Gang gang, Map<PodSetKey, Integer> pending) {
        ResourceVector devices =
                gang.deviceCharge().isZero() || gang.extraPods() > 0 ? ResourceVector.NONE : gang.deviceCharge();
        if (!gang.unassignedMinimum().isMet()
                && pending.keySet().stream()
                        .anyMatch(podSetKey -> podSetKey.constraints().own().hasDeviceClaims())) {
            List<Pool> pools = framework.usablePools(requireNonNull(gang.queue()), cache.nodes());
            devices = devices.plus(GangDeviceDemand.of(
                            GangRequest.of(gang, gang.unassignedMinimum(), pending, framework),
                            cache.deviceSupply(),
                            _ -> pools)
                    .least());
        }
        return devices;
    }

    /**
     * minResources can name only units of a shared card, each of which counts as an equal part. Pods that are known to
     * book less than that count for what they book.
     */
    private ResourceVector withDerived(ResourceVector least, Gang gang, Map<PodSetKey, Integer> pending) {
        var pools = framework.usablePools(requireNonNull(gang.queue()), cache.nodes());
        ResourceVector asEqualParts = cache.nodes().leastCharge(pools, least);
        if (pools.stream().noneMatch(pool -> pool.cards().serve(least))) {
            return asEqualParts;
        }
        ResourceVector known = gang.used()
                .plus(GangRequest.of(gang, gang.unassignedMinimum(), pending, framework)
                        .minResources(podSet -> cache.nodes().leastCharge(pools, podSet.shape())));
        return asEqualParts.min(known.plus(cache.nodes().leastCharge(pools, least.excessOver(known))));
    }

    /** Whether its driver has ended, or it has been without pods for too long, as a suspended RayCluster is. */
    private static boolean expectsNoPods(Gang gang, CurrentCycle cycle) {
        Instant missingSince = IncompleteGangTimer.of(gang).since();
        return !gang.expectedPods().isVcjob()
                && (gang.pods().hasDriverEnded()
                        || gang.pods().count(PodStage.OTHER_SCHEDULER) > 0
                        || (gang.pods().unfinished() == 0
                                && missingSince != null
                                && cycle.isDue(
                                        missingSince.plus(
                                                gang.lifecycle().lastBoundAt() == null
                                                                && gang.pods().isEmpty()
                                                        ? FIRST_POD_TIMEOUT
                                                        : ExpectedPods.TIMEOUT),
                                        gang)));
    }
}
