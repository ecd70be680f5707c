package io.merapi.scheduler.model;

import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.Amounts;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A node and what is on it. It can have pods before, and after, it is known itself. */
public final class NodeState {
    private final String name;
    final Set<Seat> seats = new LinkedHashSet<>();

    @Nullable
    NodeFacts facts;

    @Nullable
    Cohort cohort;

    Amounts used = Amounts.NONE;
    /** The part of {@link #used} that no queue is charged for: mostly other schedulers' pods. */
    Amounts unqueued = Amounts.NONE;

    NodeState(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Null while the node is not known to exist. */
    public @Nullable NodeClass nodeClass() {
        return cohort == null ? null : cohort.nodeClass();
    }

    public Amounts free() {
        return cohort == null ? Amounts.NONE : cohort.free();
    }

    @Nullable
    Pool pool() {
        return cohort == null ? null : cohort.nodeClass().pool();
    }
}
