package io.merapi.admission.core.config;

import java.util.List;

/**
 * The settings of the admission rules that an operator can change.
 *
 * @param schedulerNames never empty; the first is the default for a job that names none
 * @param maxQueueDepth the most levels of queues below root
 * @param namespace the one that Merapi runs in
 */
public record AdmissionSettings(
        List<String> schedulerNames,
        int maxQueueDepth,
        boolean protectsRootQueue,
        boolean protectsBusyQueues,
        String namespace) {
    public static final String SERVICE_ACCOUNT_PREFIX = "system:serviceaccount:";

    /** For Merapi in its usual namespace. */
    public AdmissionSettings(
            List<String> schedulerNames, int maxQueueDepth, boolean protectsRootQueue, boolean protectsBusyQueues) {
        this(schedulerNames, maxQueueDepth, protectsRootQueue, protectsBusyQueues, "merapi-system");
    }

    public AdmissionSettings {
        schedulerNames = List.copyOf(schedulerNames);
        if (schedulerNames.isEmpty()) {
            throw new IllegalArgumentException("scheduler-name must hold at least one name");
        }
        if (maxQueueDepth < 1) {
            throw new IllegalArgumentException("max-queue-depth must be at least 1, not " + maxQueueDepth);
        }
    }

    public boolean isController(String username) {
        return username.equals(SERVICE_ACCOUNT_PREFIX + namespace + ":merapi-controller");
    }
}
