package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.gpu.GpuKindChooser;
import io.merapi.scheduler.minresources.MinResourcesHolds;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resourcequota.ResourceQuotaCheck;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The gangs that wait for the same thing, in job order. If the first cannot have it none can, so they sleep and wake as one. */
public final class PendingBucket {
    /**
     * What the gangs have in common.
     *
     * @param urgent whether the gangs go before all others: they are partly bound, or have lost room that they had won
     * @param minResources what the gangs ask of admission, or null once they are admitted
     */
    public record Key(
            QueueInfo queue,
            GangRequest request,
            boolean urgent,
            @Nullable ResourceVector minResources,
            Particulars particulars) {}

    /**
     * What else sets gangs apart. Each is left out wherever it could make no difference.
     *
     * @param sole the gang, if it is like no other: it has an arrangement or a reservation
     * @param leeway the other kinds of GPU that the gangs could have now
     * @param architecture for gangs that must stay on one, the one that they are on or empty
     * @param stake how the gangs stand to the {@link MinResourcesHolds}
     * @param newcomer whether the gangs would add to the jobs that run in a queue which limits them
     */
    public record Particulars(
            @Nullable Sole sole,
            boolean newcomer,
            ResourceQuotaCheck.@Nullable QuotaRequest quota,
            @Nullable PreemptorKey claim,
            SwitchableGpuPods leeway,
            @Nullable String architecture,
            MinResourcesHolds.MinResourcesKey stake) {}

    public record Sole(Gang gang, GangTopology arrangement) {}

    /**
     * On what footing the gangs may take the room of others.
     *
     * @param driverMinResources for drivers that were admitted and have yet to start, the minResources of their groups
     */
    public record PreemptorKey(
            Readiness readiness,
            int priority,
            boolean extra,
            boolean revocable,
            Set<String> evictedBy,
            ResourceVector driverMinResources) {}

    public enum Readiness {
        /** Nobody is evicted for pods that may never come. */
        PODS_NOT_CREATED,
        /** Its pods have preemptionPolicy Never. */
        PREEMPT_NEVER,
        /** Kubelets have rejected its pods in the room of its last victims. */
        BACKING_OFF,
        READY;

        /** Why the gangs take only room that needs no victim, or null. */
        public @Nullable String objection() {
            return switch (this) {
                case PREEMPT_NEVER -> "it could evict other pods, but has preemptionPolicy: Never";
                case BACKING_OFF ->
                    "it evicts nobody for a while, because kubelets keep rejecting its pods once its victims have left";
                case PODS_NOT_CREATED, READY -> null;
            };
        }
    }

    public enum State {
        ACTIVE,
        /** Woken only because room was freed, which may be taken by the time that its turn comes. */
        ACTIVE_IF_CAPACITY_LEFT,
        UNSCHEDULABLE
    }

    public final Key signature;
    public final NavigableSet<JobOrderKey> gangs;
    public State state = State.ACTIVE;

    public @Nullable WaitReason waitReason;

    /** What its last attempt asked for, and of which pools. */
    public ResourceVector requested = ResourceVector.NONE;

    public List<Pool> pools = List.of();

    // What a sweep asks of the wait, kept here because it asks every line of a backlog.
    public boolean unresolvable;

    public @Nullable Integer scarce;

    long scarceNeeded;

    /** The last pass in which evicting was found not to help, and why if a setting was the cause. */
    public long plannedIn = -1;

    public String protection = "";

    /** While it waits as HeldForOthers, when it stops heeding those holds. */
    public Instant heldUntil = Instant.MAX;

    /** The other choices of GPUs that could ever be met, as of that layout. */
    public List<GpuKindChooser.Option> options = List.of();

    public long optionsLayout = -1;

    private @Nullable WaitReason fitError;
    private long misfitLayout = -1;

    PendingBucket(Key signature, Comparator<JobOrderKey> order) {
        this(signature, new TreeSet<>(order));
    }

    private PendingBucket(Key signature, NavigableSet<JobOrderKey> gangs) {
        this.signature = signature;
        this.gangs = gangs;
    }

    /** The same gangs as they would stand with another need. It is in no order, and is never served. */
    public PendingBucket withRequest(GangRequest request) {
        return new PendingBucket(
                new Key(
                        signature.queue(),
                        request,
                        signature.urgent(),
                        signature.minResources(),
                        signature.particulars()),
                gangs);
    }

    /** Notes what the attempt asks for, and of which pools. */
    public PlacementAttempt attempt(Placer placer, NodeCache nodeCache) {
        PlacementAttempt placementAttempt = placer.attempt(signature.queue(), signature.request());
        pools = placementAttempt.pools();
        requested = nodeCache.leastCharge(pools, minResources()).max(placementAttempt.minResources());
        return placementAttempt;
    }

    public SwitchableGpuPods switchableGpus() {
        return signature.particulars().leeway();
    }

    /** {@code least} is what its known pods need. */
    public void setWaitReason(WaitReason cause, ResourceVector least) {
        waitReason = cause;
        unresolvable = cause.code().isUnresolvable();
        scarce = cause.scarce();
        scarceNeeded = scarce == null ? 0 : least.get(scarce);
    }

    public boolean waitsFor(WaitReason.Code code) {
        return waitReason != null && waitReason.code() == code;
    }

    public boolean waitsForCapacity() {
        return waitReason != null && waitReason.code().isForCapacity();
    }

    boolean isUnschedulable() {
        return state == State.UNSCHEDULABLE;
    }

    public JobOrderKey firstKey() {
        return gangs.first();
    }

    public Gang first() {
        return firstKey().gang();
    }

    public boolean awaitsEnqueue() {
        return signature.minResources() != null;
    }

    public ResourceVector minResources() {
        return requireNonNullElse(signature.minResources(), ResourceVector.NONE);
    }

    /** Why the need could never be met, or null. It is worked out again only when the nodes have changed. */
    public @Nullable WaitReason misfit(long layout, Supplier<@Nullable WaitReason> analysis) {
        if (layout != misfitLayout) {
            fitError = analysis.get();
            misfitLayout = layout;
        }
        return fitError;
    }
}
