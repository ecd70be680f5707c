package io.merapi.controller.core.facts;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireEnum;

/** Where a pod is in its life. */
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

    public static PodPhase of(Pod pod) {
        return WireEnum.find(
                        values(),
                        pod.getStatus() == null ? null : pod.getStatus().getPhase())
                .orElse(PENDING);
    }

    public boolean finished() {
        return this == SUCCEEDED || this == FAILED;
    }
}
