package io.merapi.scheduler.framework;

/**
 * Lets a gang preempt pods in its own queue, on one of the criteria that the preempt action implements.
 *
 * <p>One plugin that allows a criterion is enough. Switch: {@code enablePreemptable}.
 */
public non-sealed interface PreemptionPlugin extends Plugin {
    /** Which pods may be victims. */
    enum PreemptionCriterion {
        /** The pods of gangs with a lower priority. */
        LOWER_PRIORITY,
        /** The pods above minMember of gangs with a larger dominant share. */
        LARGER_SHARE,
        /** The pods that their owner has marked as preemptable. */
        MARKED_PREEMPTABLE
    }

    PreemptionCriterion preemptionCriterion();
}
