package io.merapi.scheduler.framework;

/**
 * Where a gang's user stands in its queue. All waiting gangs of a user share one object, so a change of the user's use
 * moves them all at once.
 */
@FunctionalInterface
public interface UserStanding {
    /** Lower goes first. It means nothing but its order. */
    double value();
}
