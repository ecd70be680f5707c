package io.merapi.scheduler.feature;

/** One step of the scheduling cycle. It runs only when every step before it has nothing left to do. */
@FunctionalInterface
public interface CycleStep {
    /**
     * Returns true if it changed anything that earlier steps may act on. The cycle then begins again at its first step.
     */
    boolean run(CurrentCycle cycle);
}
