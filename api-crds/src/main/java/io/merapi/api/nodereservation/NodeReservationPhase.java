package io.merapi.api.nodereservation;

/** The phases of a NodeReservation. All but the last follow from the time. */
public enum NodeReservationPhase {
    SCHEDULED("Scheduled"),
    /** The start is so near that jobs without an estimate no longer start on the nodes. */
    DRAINING("Draining"),
    ACTIVE("Active"),
    ENDED("Ended"),
    INVALID("Invalid");

    private final String wire;

    NodeReservationPhase(String wire) {
        this.wire = wire;
    }

    public String wire() {
        return wire;
    }
}
