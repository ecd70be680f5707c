package io.merapi.scheduler.cache;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.StartedWithAnnotation;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The last minimum of a running gang that was bound in full. It tells a gang that has lost a member, which goes before all others, from
 * one whose minimum has been raised, which waits its turn.
 */
public final class StartedMinimum {
    /** The roles of a gang with more than these are left out of the annotation, whose size is limited. */
    private static final int MAX_ROLES_WRITTEN = 100;

    private final Gang gang;
    private @Nullable GangMinimum started;
    private int laterPods;

    /** What is left of {@link #started} in the present minimum, if that is larger. */
    private @Nullable GangMinimum beforeRaise;

    /** How many pods were waiting to join the gang when it last had all that it started with. */
    private int joining;

    StartedMinimum(Gang gang) {
        this.gang = gang;
    }

    /** Follows the gang's pods. */
    public void onPodsChanged() {
        PodGroupFacts group = gang.facts;
        GangPods gangPods = gang.pods();
        if (gangPods.count(PodStage.PLACED) == 0) {
            started = null;
            beforeRaise = null;
        } else if (group != null && !gangPods.isInitializing() && isPlaced(gang.minimum)) {
            started = gang.minimum;
            beforeRaise = null;
            long whole = group.spec().quotaUsage().getOrDefault(Quantities.PODS, 0L);
            laterPods =
                    gang.expectedPods().isVcjob() ? Math.clamp(whole - gang.minimum.total(), 0, Integer.MAX_VALUE) : 0;
        }
        int unplaced = beforeRaise == null ? 0 : gangPods.count(PodStage.UNPLACED);
        joining = isGrowing() ? unplaced : Math.min(joining, unplaced);
    }

    /** Follows a change of the gang's minimum. The tasks of a vcjob that waited for other tasks were admitted with them, and are no growth. */
    void onMinimumChanged() {
        GangMinimum before = started;
        GangMinimum now = gang.minimum;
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
        var kept = new GangMinimum((int) Math.min(total, now.total()), roles);
        beforeRaise = kept.equals(now) ? null : kept;
    }

    /** For a scheduler that has just started. */
    void resume(StartedWithAnnotation note, int reportedRunning) {
        // More pods than that are a sign that the binds for the raised minimum had begun, and must be completed.
        if (gang.pods().count(PodStage.PLACED) <= Math.max(note.minMember(), reportedRunning)) {
            started = new GangMinimum(note.minMember(), note.minTaskMember());
            laterPods = note.laterPods();
            onMinimumChanged();
        }
    }

    /** Whether it has all that it started with, and its minimum has been raised since. */
    public boolean isGrowing() {
        return beforeRaise != null
                && gang.pods().count(PodStage.PLACED) > 0
                && isPlaced(beforeRaise)
                && !isPlaced(gang.minimum);
    }

    /**
     * The minimum to place now. A gang that loses a member while it waits to grow gets back what it started with first. Until the
     * replacement exists, the pods that wait to join do not take its place, unless the gang could do without it.
     */
    GangMinimum inForce() {
        GangMinimum before = beforeRaise;
        if (before == null || gang.pods().count(PodStage.PLACED) == 0) {
            return gang.minimum;
        }
        int lost = gang.missing(before, PodStage.PLACED).total();
        int unplaced = gang.pods().count(PodStage.UNPLACED);
        boolean replaceable = joining == 0
                || unplaced - joining >= lost
                || unplaced >= gang.missing(gang.minimum, PodStage.PLACED).total();
        return lost > 0 && replaceable ? before : gang.minimum;
    }

    private boolean isPlaced(GangMinimum gangMinimum) {
        return gang.missing(gangMinimum, PodStage.PLACED).isMet();
    }

    /** Null unless a minimum has been bound. */
    public @Nullable StartedWithAnnotation toAnnotation(StartedWithAnnotation.@Nullable Priority priority) {
        return started == null
                ? null
                : new StartedWithAnnotation(
                        started.total(),
                        started.roles().size() > MAX_ROLES_WRITTEN ? Map.of() : started.roles(),
                        laterPods,
                        priority);
    }
}
