package io.merapi.scheduler.model;

import io.merapi.api.Quantities;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.StartedWith;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The last minimum of a running gang that was bound in full. It tells a gang that has lost a member, which goes before all others, from
 * one whose minimum has been raised, which waits its turn.
 */
public final class StartedMinimum {
    /** The roles of a gang with more than these are left out of the annotation, whose size is limited. */
    private static final int MOST_ROLES_WRITTEN = 100;

    private final Gang gang;
    private @Nullable Minimum started;
    private int laterPods;

    /** What is left of {@link #started} in the present minimum, if that is larger. */
    private @Nullable Minimum beforeRaise;

    /** How many pods were waiting to join the gang when it last had all that it started with. */
    private int joining;

    StartedMinimum(Gang gang) {
        this.gang = gang;
    }

    /** Follows the gang's pods. */
    public void follow() {
        GroupFacts group = gang.facts;
        Roster roster = gang.roster();
        if (roster.count(Stage.PLACED) == 0) {
            started = null;
            beforeRaise = null;
        } else if (group != null && !roster.isInitializing() && isPlaced(gang.minimum)) {
            started = gang.minimum;
            beforeRaise = null;
            long whole = group.terms().quotaUse().getOrDefault(Quantities.PODS, 0L);
            laterPods = gang.forecast().exists() ? Math.clamp(whole - gang.minimum.total(), 0, Integer.MAX_VALUE) : 0;
        }
        int unplaced = beforeRaise == null ? 0 : roster.count(Stage.UNPLACED);
        joining = isGrowing() ? unplaced : Math.min(joining, unplaced);
    }

    /** Follows a change of the gang's minimum. The tasks of a vcjob that waited for other tasks were admitted with them, and are no growth. */
    void compare() {
        Minimum before = started;
        Minimum now = gang.minimum;
        beforeRaise = null;
        if (before == null) {
            return;
        }
        Map<String, Integer> roles = new TreeMap<>();
        now.roles()
                .forEach((role, pods) ->
                        roles.put(role, Math.min(pods, before.roles().getOrDefault(role, laterPods))));
        roles.values().removeIf(pods -> pods == 0);
        boolean nextStage = now.roles().isEmpty()
                || !before.roles().keySet().containsAll(now.roles().keySet());
        long total = Math.max(
                (long) before.total() + (nextStage ? laterPods : 0),
                roles.values().stream().mapToLong(pods -> pods).sum());
        var kept = new Minimum((int) Math.min(total, now.total()), roles);
        beforeRaise = kept.equals(now) ? null : kept;
    }

    /** For a scheduler that has just started. */
    void resume(StartedWith note, int reportedRunning) {
        // More pods than that are a sign that the binds for the raised minimum had begun, and must be completed.
        if (gang.roster().count(Stage.PLACED) <= Math.max(note.minMember(), reportedRunning)) {
            started = new Minimum(note.minMember(), note.minTaskMember());
            laterPods = note.laterPods();
            compare();
        }
    }

    /** Whether it has all that it started with, and its minimum has been raised since. */
    public boolean isGrowing() {
        return beforeRaise != null
                && gang.roster().count(Stage.PLACED) > 0
                && isPlaced(beforeRaise)
                && !isPlaced(gang.minimum);
    }

    /**
     * The minimum to place now. A gang that loses a member while it waits to grow gets back what it started with first. Until the
     * replacement exists, the pods that wait to join do not take its place, unless the gang could do without it.
     */
    Minimum inForce() {
        Minimum before = beforeRaise;
        if (before == null || gang.roster().count(Stage.PLACED) == 0) {
            return gang.minimum;
        }
        int lost = gang.missing(before, Stage.PLACED).total();
        int unplaced = gang.roster().count(Stage.UNPLACED);
        boolean replaceable = joining == 0
                || unplaced - joining >= lost
                || unplaced >= gang.missing(gang.minimum, Stage.PLACED).total();
        return lost > 0 && replaceable ? before : gang.minimum;
    }

    private boolean isPlaced(Minimum minimum) {
        return gang.missing(minimum, Stage.PLACED).isMet();
    }

    /** Null unless a minimum has been bound. */
    public @Nullable StartedWith note(StartedWith.@Nullable Priority priority) {
        return started == null
                ? null
                : new StartedWith(
                        started.total(),
                        started.roles().size() > MOST_ROLES_WRITTEN ? Map.of() : started.roles(),
                        laterPods,
                        priority);
    }
}
