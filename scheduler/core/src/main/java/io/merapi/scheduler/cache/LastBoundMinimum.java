package io.merapi.scheduler.cache;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.StartedWithAnnotation;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The last minimum of a running gang that was bound in full. It distinguishes a gang that has lost a pod, which goes
 * before all others, from one whose minimum has been raised, which waits its turn.
 */
public final class LastBoundMinimum {
    /** The roles of a gang with more than these are left out of the annotation, whose size is limited. */
    private static final int MAX_ROLES_WRITTEN = 100;

    private final Gang gang;
    private @Nullable GangMinimum started;
    private int laterPods;

    /** The part of the present minimum that the gang started with. Null unless the minimum has been raised since. */
    private @Nullable GangMinimum beforeRaise;

    /** How many pods were waiting to join the gang when it last had all that it started with. */
    private int joining;

    LastBoundMinimum(Gang gang) {
        this.gang = gang;
    }

    /** Called when the gang's pods may have changed. */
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

    /**
     * Called when the gang's minimum may have changed. The tasks of a vcjob that waited for other tasks were enqueued
     * with those, so they do not count as growth.
     */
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

    /** Reads the minimum back from the annotation after a restart. */
    void resume(StartedWithAnnotation annotation, int reportedRunning) {
        // If more pods than that are on nodes, the binds for the raised minimum had begun, and must be completed.
        if (gang.pods().count(PodStage.PLACED) <= Math.max(annotation.minMember(), reportedRunning)) {
            started = new GangMinimum(annotation.minMember(), annotation.minTaskMember());
            laterPods = annotation.laterPods();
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
     * The minimum to place now. A gang that loses a pod while it waits to grow first gets back what it started with.
     * Until the replacement exists, the pods that wait to join do not take its place, unless they are enough for the
     * whole raised minimum.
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
                        priority,
                        gang.queue != null
                                        && gang.queue
                                                .policy()
                                                .protectedRunTime()
                                                .isPresent()
                                ? gang.lifecycle().startedAt()
                                : null);
    }
}
