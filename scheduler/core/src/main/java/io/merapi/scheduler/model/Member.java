package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A pod. It has a gang unless it is another scheduler's and names no group. */
public final class Member {
    /** Like pods go in the order of their indexes: a shorter name has a lower one. */
    public static final Comparator<Member> ORDER = (a, b) -> {
        int order = Integer.compare(a.ref().name().length(), b.ref().name().length());
        order = order != 0 ? order : a.ref().name().compareTo(b.ref().name());
        return order != 0 ? order : a.ref().uid().compareTo(b.ref().uid());
    };

    /** The last of {@code count} refused writes. */
    public record Refusal(String cause, int count, Instant retryAt) {}

    PodFacts facts;
    Shape shape;
    Bonds bonds = Bonds.NONE;

    @Nullable
    Instant assumedAt;

    @Nullable
    Refusal failedEviction;

    Stage stage = Stage.WAITING;

    @Nullable
    Gang gang;

    @Nullable
    Seat seat;

    @Nullable
    Refusal refusal;

    boolean evicted;
    /** The queue that it was bound in. Empty while it is unbound, and while that is not known. */
    String boundQueue = "";
    /** Its grace period has passed on an unreachable node. */
    boolean lost;

    private boolean tooSlow;

    Part part = Part.MEMBER;

    /** It has been told that it names a group of ours and another scheduler. */
    boolean toldAstray;

    private @Nullable Reported<PodReport> reported;

    Member(PodFacts facts, Shape shape) {
        this.facts = facts;
        this.shape = shape;
    }

    public PodFacts facts() {
        return facts;
    }

    public ObjectRef ref() {
        return facts.ref();
    }

    public Stage stage() {
        return stage;
    }

    public Slot slot() {
        return new Slot(facts.role(), facts.priority(), shape, bonds);
    }

    /** Unlike its slot's, this outlasts the bind. */
    Lot lot() {
        return new Lot(facts.role(), requireNonNullElse(facts.labels().get(Keys.GPU_KIND), ""));
    }

    /** Null once the pod is seen bound. */
    public @Nullable Refusal refusal() {
        return refusal;
    }

    public Reported<PodReport> reported() {
        if (reported == null) {
            reported = new Reported<>();
        }
        return reported;
    }

    /** A bind cancels the report that has not been sent yet. */
    void forgetReports() {
        reported = null;
    }

    void forgetWaiting() {
        refusal = null;
        reported = null;
    }

    public @Nullable Seat seat() {
        return seat;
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

    public @Nullable Refusal failedEviction() {
        return failedEviction;
    }

    /** When it was bound, as nearly as is known. */
    public Instant since() {
        return requireNonNullElse(facts.tenure().since(), requireNonNullElse(assumedAt, facts.created()));
    }

    /** When a pod that is being deleted is no longer counted on to go. Null for any other. */
    public @Nullable Instant stuckAt() {
        Instant goneBy = facts.tenure().goneBy();
        return goneBy == null ? null : goneBy.plus(Duration.ofMinutes(2));
    }

    /** Whether this scheduler, or one before it, is evicting it. */
    public boolean isVictim() {
        return evicted || facts.tenure().condemned();
    }

    /** Its grace period is so long that no hold waits for it any more. */
    public void stopWaitingFor() {
        tooSlow = true;
    }

    public boolean isAboutToLeave(Instant now) {
        Instant stuckAt = stuckAt();
        return stage == Stage.LEAVING && !lost && !tooSlow && (stuckAt == null || now.isBefore(stuckAt));
    }
}
