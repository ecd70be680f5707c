package io.merapi.scheduler.model;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodReport;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A pod. It has a gang unless it is another scheduler's and names no group. */
public final class Member {
    /** Like pods go in the order of their indexes: a shorter name has a lower one. */
    static final Comparator<Member> ORDER = (a, b) -> {
        int order = Integer.compare(a.ref().name().length(), b.ref().name().length());
        order = order != 0 ? order : a.ref().name().compareTo(b.ref().name());
        return order != 0 ? order : a.ref().uid().compareTo(b.ref().uid());
    };

    /** The last of {@code count} refused binds. */
    public record Refusal(String cause, int count, Instant retryAt) {}

    PodFacts facts;
    Shape shape;
    Stage stage = Stage.WAITING;

    @Nullable
    Gang gang;

    @Nullable
    Seat seat;

    @Nullable
    Refusal refusal;

    boolean evicted;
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
        return new Slot(facts.role(), facts.priority(), shape);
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
}
