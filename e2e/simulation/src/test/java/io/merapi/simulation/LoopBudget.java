package io.merapi.simulation;

/** Counts the turns of the services' loops, so that a decision which never returns fails its seed, and always at the same point. */
public final class LoopBudget {
    /** For one step of simulated time. The largest honest step takes a small part of this. */
    private static final int TURNS = 5_000_000;

    private static int left = TURNS;

    private LoopBudget() {}

    static void renew() {
        left = TURNS;
    }

    /** {@link Services} puts a call of this before each backward jump. */
    public static void turn() {
        if (--left < 0) {
            // The finally blocks that run as this is thrown have loops too.
            renew();
            throw new Violation("a decision never returns");
        }
    }
}
