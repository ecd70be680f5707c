package io.merapi.admission.core.config;

import java.util.List;

/**
 * What an operator can change.
 *
 * @param schedulerNames never empty; the first is given to a job that names none
 * @param maxQueueDepth levels of queues below root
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
