package io.merapi.controller.core.facts;

import io.merapi.api.WireEnum;
import io.merapi.api.pod.PartialPod;

/** The values of a pod's status.phase. */
public enum PodPhase implements WireEnum {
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

    public static PodPhase of(PartialPod pod) {
        return WireEnum.find(values(), pod.status().phase()).orElse(PENDING);
    }

    public boolean finished() {
        return this == SUCCEEDED || this == FAILED;
    }
}
