package io.merapi.scheduler.prebind.dra;

/**
 * Why a request cannot have a device that its selectors match.
 *
 * @param subject the name of the capacity, taint, pool, device or counter that the kind speaks of, or empty
 */
record DeviceObstacle(Kind kind, String subject) {
    static final DeviceObstacle IN_USE = new DeviceObstacle(Kind.IN_USE, "");

    /** In the order in which they are checked, so a later kind means that the device came nearer to being chosen. */
    enum Kind {
        TOO_SMALL,
        BINDING_CONDITIONS,
        TAINT,
        INCOMPLETE_POOL,
        UNKNOWN_COUNTER,
        WITHDRAWN_DEVICE,
        IN_USE,
        CAPACITY_USED,
        COUNTER_USED
    }

    /** Whether other claims have taken what is needed, so that it ends when they are deallocated. */
    boolean isUseByOthers() {
        return kind == Kind.IN_USE || kind == Kind.CAPACITY_USED || kind == Kind.COUNTER_USED;
    }

    /** The rest of a sentence that starts with "nodes".  */
    String describe(String request) {
        return switch (kind) {
            case TOO_SMALL -> "lack devices whose capacity and request policy allow the " + subject + " for " + request;
            case BINDING_CONDITIONS ->
                "have devices with binding conditions for " + request + ", which this scheduler does not support";
            case TAINT -> "have devices with the taint " + subject + ", which " + request + " does not tolerate";
            case INCOMPLETE_POOL ->
                "have partitions for " + request + " in a pool that lacks some of its ResourceSlices";
            case UNKNOWN_COUNTER ->
                "have partitions for " + request
                        + " that consume a counter which their pool does not define exactly once";
            case WITHDRAWN_DEVICE ->
                "have partitions for " + request + " whose free counters are unknown, because device " + subject
                        + " is allocated and its driver no longer publishes what it consumes";
            case IN_USE -> "have too few free devices for " + request;
            case CAPACITY_USED -> "have too little free " + subject + " on their shared devices for " + request;
            case COUNTER_USED ->
                "have too little left of the counter " + subject + ", which their partitions share, for " + request;
        };
    }
}
