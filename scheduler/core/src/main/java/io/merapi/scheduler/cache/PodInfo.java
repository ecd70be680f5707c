package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A pod. It has a gang unless it is another scheduler's and names no group. */
public final class PodInfo {
    /** Like pods go in the order of their indexes: a shorter name has a lower one. */
    public static final Comparator<PodInfo> ORDER = (a, b) -> {
        int order = Integer.compare(a.ref().name().length(), b.ref().name().length());
        order = order != 0 ? order : a.ref().name().compareTo(b.ref().name());
        return order != 0 ? order : a.ref().uid().compareTo(b.ref().uid());
    };

    /** The last of {@code count} refused writes. */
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
    /** Its grace period has passed on an unreachable node. */
    boolean lost;

    private boolean terminatesTooSlowly;

    WorkloadPodType type = WorkloadPodType.ORDINARY;

    /** It has been told that it names a group of ours and another scheduler. */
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

    /** Unlike its slot's, this outlasts the bind. */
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

    /** A bind cancels the report that has not been sent yet. */
    void forgetStatusWrites() {
        statusWrites = null;
    }

    void forgetWaiting() {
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

    /** A lost pod is charged to no queue and to no gang. It still takes room on its node, which may come back. */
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

    /** When a pod that is being deleted is no longer counted on to go. Null for any other. */
    public @Nullable Instant stuckAt() {
        Instant goneBy = facts.preemption().deletionDeadline();
        return goneBy == null ? null : goneBy.plus(Duration.ofMinutes(2));
    }

    /** Whether this scheduler, or one before it, is evicting it. */
    public boolean isVictim() {
        return evicted || facts.preemption().markedForEviction();
    }

    /** Its grace period is so long that no hold waits for it any more. */
    public void stopWaitingFor() {
        terminatesTooSlowly = true;
    }

    public boolean isAboutToLeave(Instant now) {
        Instant stuckAt = stuckAt();
        return stage == PodStage.LEAVING && !lost && !terminatesTooSlowly && (stuckAt == null || now.isBefore(stuckAt));
    }
}
