package io.merapi.admission.core.config;

import java.util.List;

/**
 * The settings of the admission rules that an operator can change.
 *
 * @param schedulerNames never empty; the first is the default for a job that names none
 * @param maxQueueDepth the most levels of queues below root
 */
public record AdmissionSettings(
        List<String> schedulerNames, int maxQueueDepth, boolean protectsRootQueue, boolean protectsBusyQueues) {
    public AdmissionSettings {
        schedulerNames = List.copyOf(schedulerNames);
        if (schedulerNames.isEmpty()) {
            throw new IllegalArgumentException("scheduler-name must hold at least one name");
        }
        if (maxQueueDepth < 1) {
            throw new IllegalArgumentException("max-queue-depth must be at least 1, not " + maxQueueDepth);
        }
    }
}
