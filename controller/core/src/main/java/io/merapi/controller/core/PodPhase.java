package io.merapi.controller.core;

import io.merapi.api.WireName;

/** Where a pod is in its life. */
public enum PodPhase implements WireName {
    PENDING("Pending"),
    RUNNING("Running"),
    SUCCEEDED("Succeeded"),
    FAILED("Failed"),
    UNKNOWN("Unknown");

    private final String wire;

    PodPhase(String wire) {
        this.wire = wire;
    }

    @Override
    public String wire() {
        return wire;
    }

    public boolean finished() {
        return this == SUCCEEDED || this == FAILED;
    }
}
