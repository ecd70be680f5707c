package io.merapi.scheduler.pastuse;

/**
 * How far past use may drift apart before a pool changes hands between large gangs and small ones. Nodes stand idle
 * while they are emptied for a large gang, so it is better to change rarely. The margins grow with {@code size}, the
 * fraction of its pools that the large gang takes.
 */
public final class TurnMargin {
    /** For a gang that takes its whole pools, as a fraction of past use. */
    private static final double MOST = 0.04;

    /** The same among the users of a queue. It is twice as large because their turns have no margin to begin. */
    private static final double MOST_FOR_USERS = 2 * MOST;

    private TurnMargin() {}

    /**
     * The fraction of a user's past use that does not count during that user's turn. Unlike a queue's margin it has no
     * least amount, so a user who has used little always goes next.
     */
    public static double ofUser(double size) {
        return MOST_FOR_USERS * Math.clamp(size, 0, 1);
    }

    /**
     * By how much the large gang's queue must have used less than the other before its turn begins. One that has used
     * under half as much never waits.
     */
    public static double toBegin(QueueStandings standings, Standing own, Standing other, double size) {
        return Math.min(toEnd(standings, own, other, size), other.past() / 2);
    }

    /**
     * By how much the large gang's queue may have used more than the other before its turn ends. While past use is still
     * small, the margin is that of two queues which have shared the cluster for one half-life.
     */
    public static double toEnd(QueueStandings standings, Standing own, Standing other, double size) {
        double settled = standings.decayedSeconds(standings.settings().halfLife()) / (own.weight() + other.weight());
        return MOST * Math.clamp(size, 0, 1) * Math.max(settled, other.past());
    }
}
