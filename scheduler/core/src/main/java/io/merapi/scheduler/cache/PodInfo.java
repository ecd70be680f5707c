package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Users;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A pod as the cache knows it. It has a gang unless it is bound and names no PodGroup. */
public final class PodInfo {
    /** Orders the pods of a task by their indexes, which end their names: a shorter name has a lower index. */
    public static final Comparator<PodInfo> ORDER = (a, b) -> {
        int order = Integer.compare(a.ref().name().length(), b.ref().name().length());
        order = order != 0 ? order : a.ref().name().compareTo(b.ref().name());
        return order != 0 ? order : a.ref().uid().compareTo(b.ref().uid());
    };

    /** The last of {@code count} writes in a row that failed. */
    public record WriteFailure(String cause, int count, Instant retryAt) {}

    public PodFacts facts;
    Shape shape;
    ResolvedPodConstraints constraints = ResolvedPodConstraints.NONE;

    @Nullable
    Instant assumedAt;

    @Nullable
    WriteFailure evictionFailure;

    public PodStage stage = PodStage.WAITING;

    @Nullable
    Gang gang;

    @Nullable
    Assignment assignment;

    @Nullable
    WriteFailure bindFailure;

    boolean evicted;
    /** The queue that it was bound in. Empty while it is unbound, and while that is not known. */
    String boundQueue = "";
    /** The user that it was bound for. Empty while it is unbound, and while that is not known. */
    String boundUser = "";
    /** It is being deleted on a node that exists and is unreachable. */
    boolean leavesUnreachableNode;
    /** Its grace period has passed on an unreachable node. */
    boolean lost;

    /** Null while its use is not counted. */
    PodUsageMeter.@Nullable Reading usageReading;

    boolean usageMayHaveChanged;

    /** Whether the pod's end or deletion has been added to its gang's {@link PodStops}, which must happen only once. */
    boolean stopNoted;

    private boolean terminatesTooSlowly;

    SparkOrKubeflowPodType type = SparkOrKubeflowPodType.ORDINARY;

    /** Whether it has had the warning that it names one of our PodGroups but another scheduler. */
    boolean warnedOfOtherScheduler;

    private @Nullable StatusWriteCache<UnschedulableCondition> statusWrites;

    PodInfo(PodFacts facts, Shape shape) {
        this.facts = facts;
        this.shape = shape;
    }

    public PodFacts facts() {
        return facts;
    }

    public ObjectRef ref() {
        return facts.ref();
    }

    public PodStage stage() {
        return stage;
    }

    public PodSetKey podSetKey() {
        return new PodSetKey(facts.role(), facts.priority(), shape, constraints);
    }

    /**
     * The pod's task and kind of GPU. The kind is read from the pod's label, because the shape of a bound pod no longer
     * says it.
     */
    public TaskGpuKindKey taskKey() {
        return new TaskGpuKindKey(
                facts.role(), requireNonNullElse(facts.labels().get(Keys.GPU_KIND), ""));
    }

    /** Null once the pod is seen bound. */
    public @Nullable WriteFailure bindFailure() {
        return bindFailure;
    }

    public StatusWriteCache<UnschedulableCondition> statusWrites() {
        if (statusWrites == null) {
            statusWrites = new StatusWriteCache<>();
        }
        return statusWrites;
    }

    /**
     * Called when the pod's bind is sent. That cancels any unsent write of its condition, so the record of those writes
     * is dropped.
     */
    void forgetStatusWrites() {
        statusWrites = null;
    }

    void clearPendingState() {
        bindFailure = null;
        statusWrites = null;
    }

    public @Nullable Assignment assignment() {
        return assignment;
    }

    public @Nullable Gang gang() {
        return gang;
    }

    public String boundQueue() {
        return boundQueue;
    }

    /** For a pod on a node: whether it is newer than the policy, and got there without this scheduler, so unchecked. */
    public boolean bypassed(PolicyRules policy) {
        return assumedAt == null
                && facts.boundQueue().isEmpty()
                && facts.created().isAfter(policy.created());
    }

    /** The user that it counts under. That is its gang's until its bind is sent, and does not change afterwards. */
    public String user() {
        if (!boundUser.isEmpty()) {
            return boundUser;
        }
        return gang != null ? gang.user() : Users.ofNamespace(ref().namespace());
    }

    /**
     * A lost pod is charged to no queue and to no gang. It still uses its node's resources, because the node may come
     * back.
     */
    public boolean isLost() {
        return lost;
    }

    public @Nullable WriteFailure evictionFailure() {
        return evictionFailure;
    }

    /** When it was bound, as nearly as is known. */
    public Instant boundAt() {
        return requireNonNullElse(facts.preemption().boundAt(), requireNonNullElse(assumedAt, facts.created()));
    }

    /**
     * When a terminating pod counts as stuck: two minutes after its grace period ends. Null if it is not terminating.
     */
    public @Nullable Instant stuckAt() {
        Instant goneBy = facts.preemption().deletionDeadline();
        return goneBy == null ? null : goneBy.plus(Duration.ofMinutes(2));
    }

    /** Whether this scheduler, or one before it, is evicting it. */
    public boolean isVictim() {
        return evicted || facts.preemption().markedForEviction();
    }

    /** Marks a terminating pod whose grace period is so long that no preemptor should wait for it. */
    public void markTooSlowToWaitFor() {
        terminatesTooSlowly = true;
    }

    public boolean isAboutToLeave(Instant now) {
        Instant stuckAt = stuckAt();
        return stage == PodStage.LEAVING && !lost && !terminatesTooSlowly && (stuckAt == null || now.isBefore(stuckAt));
    }
}
