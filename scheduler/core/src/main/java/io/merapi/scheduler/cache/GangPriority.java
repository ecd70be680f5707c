package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.podgroup.StartedWithAnnotation.Priority;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A gang's priority. As with a pod, the value is fixed once the gang runs. A PriorityClass can be changed only by
 * deleting it and creating it again, and the gang must not become a victim in between.
 */
public final class GangPriority {

    private final Gang gang;
    private final PriorityClassCache classes;
    private @Nullable Priority fixed;
    private @Nullable Integer withoutGroup;
    private int limit = Integer.MAX_VALUE;
    private String limitedBecause = "";
    private @Nullable Integer policyLimit;

    GangPriority(Gang gang, PriorityClassCache classes) {
        this.gang = gang;
        this.classes = classes;
    }

    public int value() {
        return Math.min(policyLimit == null ? limit : Math.min(limit, policyLimit), ofClass());
    }

    /** The priority that its class gives it, before any limit from a ResourceQuota. */
    public int ofClass() {
        if (gang.facts == null && withoutGroup != null) {
            return withoutGroup;
        }
        return fixed != null && fixed.className().equals(namedClass()) ? fixed.value() : classes.valueOf(namedClass());
    }

    /** The class that its priority is from. Empty if there is none. */
    public String className() {
        return classes.orDefault(fixed != null || classes.exists(namedClass()) ? namedClass() : "");
    }

    public @Nullable Priority fixed() {
        return fixed;
    }

    private String namedClass() {
        return gang.facts == null ? "" : gang.facts.spec().priorityClass();
    }

    /** Brings the value up to date with the gang's pods and its class. */
    void update() {
        if (gang.facts == null) {
            // Pods may outlive their PodGroup. They keep their own highest priority, or they would become everyone's
            // victims.
            withoutGroup = gang.pods().stream(PodStage.PLACED)
                    .flatMap(pod -> Stream.ofNullable(pod.facts.preemption().priority()))
                    .max(Integer::compare)
                    .orElse(null);
            return;
        }
        String name = classes.orDefault(namedClass());
        boolean running = gang.pods().count(PodStage.PLACED) > 0;
        boolean exists = classes.exists(name);
        // A waiting gang takes its class's present value, for as long as the class exists.
        boolean follows = !running && (exists || gang.pods().unfinished() == 0);
        if (follows || (fixed != null && !fixed.className().equals(namedClass()))) {
            fixed = null;
        }
        if (fixed == null && !follows && !name.isEmpty()) {
            fixed = ofPods(name);
            if (fixed == null && exists) {
                fixed = new Priority(namedClass(), classes.valueOf(name));
            }
        }
    }

    /**
     * Reads the value back after a restart. The priority that the API server wrote into the pods is trusted before the
     * annotation.
     */
    void resume(Priority annotation) {
        String name = classes.orDefault(namedClass());
        if (gang.pods().count(PodStage.PLACED) > 0 && annotation.className().equals(namedClass())) {
            Priority ofPods = namedClass().isEmpty() ? null : ofPods(name);
            fixed = ofPods == null ? annotation : ofPods;
        }
    }

    /**
     * The priority of the gang's oldest pod of that class, preferring pods on nodes. Pods differ if the class was
     * created again between them.
     */
    private @Nullable Priority ofPods(String name) {
        PodInfo oldest = null;
        for (PodInfo pod :
                gang.pods().in(gang.pods().count(PodStage.PLACED) > 0 ? PodStage.PLACED : PodStage.UNFINISHED)) {
            if (pod.facts.priorityClass().equals(name)
                    && (oldest == null || pod.facts.created().isBefore(oldest.facts.created()))) {
                oldest = pod;
            }
        }
        Integer value = oldest == null ? null : oldest.facts.preemption().priority();
        return value == null ? null : new Priority(namedClass(), value);
    }

    /** Why it does not have the priority of its class, or empty. */
    public String limitedBecause() {
        return limitedBecause;
    }

    /** Whether it is capped because the gang runs, and names a class that its queue's policy does not allow. */
    public boolean isLimitedByPolicy() {
        return policyLimit != null;
    }

    void setPolicyLimit(@Nullable Integer most) {
        policyLimit = most;
    }

    boolean limitTo(int most, String cause) {
        boolean changes = most != limit || !cause.equals(limitedBecause);
        limit = most;
        limitedBecause = cause;
        return changes;
    }
}
