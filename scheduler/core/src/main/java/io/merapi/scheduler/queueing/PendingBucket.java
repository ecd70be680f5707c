package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The waiting gangs that have one {@link SchedulingSignature}, in job order. If the first does not fit then none does,
 * so they are found unschedulable together, share one wait reason, and are requeued together.
 */
public final class PendingBucket {
    enum State {
        /** Its first gang is to be tried. */
        ACTIVE,
        /** Requeued only because capacity was freed. Other gangs may have taken that by the time of its turn. */
        ACTIVE_IF_CAPACITY_LEFT,
        UNSCHEDULABLE
    }

    private final SchedulingSignature signature;
    private final NavigableSet<JobOrderKey> gangs;
    private final FeatureStates featureStates = new FeatureStates();
    State state = State.ACTIVE;

    @Nullable
    AlikeBuckets alike;

    private @Nullable WaitReason waitReason;
    private ResourceVector requested = ResourceVector.NONE;
    private List<Pool> pools = List.of();

    // These follow from the wait reason. They are copied here because freed capacity reads them for every bucket of a
    // backlog.
    private boolean unresolvable;
    private @Nullable Integer scarce;
    private long scarceNeeded;

    PendingBucket(SchedulingSignature signature, Comparator<JobOrderKey> order) {
        this(signature, new TreeSet<>(order));
    }

    private PendingBucket(SchedulingSignature signature, NavigableSet<JobOrderKey> gangs) {
        this.signature = signature;
        this.gangs = gangs;
    }

    /**
     * The same gangs with another request, to see whether that would fit. The result is not in the scheduling queue.
     */
    public PendingBucket withRequest(GangRequest request) {
        return new PendingBucket(signature.withRequest(request), gangs);
    }

    public SchedulingSignature signature() {
        return signature;
    }

    public UserRank user() {
        return requireNonNullElse(signature.part(UserRank.class), UserRank.NONE);
    }

    /** Only the {@link SchedulingQueue} changes this set. */
    public NavigableSet<JobOrderKey> gangs() {
        return gangs;
    }

    public JobOrderKey firstKey() {
        return gangs.first();
    }

    public Gang first() {
        return firstKey().gang();
    }

    public FeatureStates featureStates() {
        return featureStates;
    }

    /** Begins an attempt to place the first gang, and updates {@link #requested} and {@link #pools} from it. */
    public PlacementAttempt attempt(Placer placer, NodeCache nodes) {
        PlacementAttempt attempt = placer.attempt(signature.queue(), signature.request());
        pools = attempt.pools();
        // A unit in minResources counts as an equal part of a shared card, which is too much if the known pods take
        // less.
        ResourceVector beyondPods = minResources().whereExceeding(attempt.minResources());
        requested = nodes.leastCharge(pools, beyondPods).max(attempt.minResources());
        return attempt;
    }

    /** What one gang needed in the last attempt: the resources of its pods or its minResources, whichever is more. */
    public ResourceVector requested() {
        return requested;
    }

    /** The pools that its pods could use in the last attempt. */
    public List<Pool> pools() {
        return pools;
    }

    public SwitchableGpuPods switchableGpus() {
        return signature.switchableGpus();
    }

    public boolean awaitsEnqueue() {
        return signature.minResources() != null;
    }

    /** None once the gangs are enqueued. */
    public ResourceVector minResources() {
        return requireNonNullElse(signature.minResources(), ResourceVector.NONE);
    }

    /** Null until the bucket has been found unschedulable. */
    public @Nullable WaitReason waitReason() {
        return waitReason;
    }

    /** {@code podRequests} is the least that the known pods of one gang need together. */
    public void setWaitReason(WaitReason reason, ResourceVector podRequests) {
        waitReason = reason;
        unresolvable = reason.code().isUnresolvable();
        scarce = reason.scarce();
        scarceNeeded = scarce == null ? 0 : podRequests.get(scarce);
    }

    public boolean waitsFor(WaitReason.Code code) {
        return waitReason != null && waitReason.code() == code;
    }

    public boolean waitsForItsUser() {
        return waitReason != null && waitReason.code().isForUser();
    }

    public boolean waitsForCapacity() {
        return waitReason != null && waitReason.code().isForCapacity();
    }

    /** Whether the gangs would not fit even if every pod ended. */
    public boolean isUnresolvable() {
        return unresolvable;
    }

    /** The resource that the nodes have too little of, if that alone is enough to keep the gangs waiting. */
    public @Nullable Integer scarce() {
        return scarce;
    }

    /** Whether its pools together have less of the {@link #scarce} resource free than one gang needs. */
    boolean lacksScarceResourceInTotal() {
        Integer resource = scarce;
        if (resource == null) {
            return false;
        }
        long free = 0;
        for (Pool pool : pools) {
            free = ResourceVector.sum(free, pool.free().get(resource));
        }
        return scarceNeeded > free;
    }

    boolean isUnschedulable() {
        return state == State.UNSCHEDULABLE;
    }
}
