package io.merapi.api.batch;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.Map;
import java.util.Optional;

/**
 * The annotations by which a user cancels or retries a vcjob or a JobFlow. Each request is one write of the object, so
 * it is either stored whole or not at all.
 */
public final class CancelAndRetry {
    /** The reason in the status of a job that was cancelled. */
    public static final String CANCELLED = "Cancelled";
    /** The reason in the status of a job that is restarting because it was retried. */
    public static final String RETRIED = "Retried";

    public static final int MAX_RETRY_LENGTH = 63;

    private CancelAndRetry() {}

    /** The changes of annotations that cancel the object. With its UID as the value, a copy of it is not cancelled. */
    public static ObjectNode cancelling(String uid) {
        return Json.object().put(Keys.CANCEL, uid).putNull(Keys.RETRY);
    }

    /** The changes of annotations that retry the object. {@code request} must differ from any earlier one. */
    public static ObjectNode retrying(String request) {
        return Json.object().put(Keys.RETRY, request).putNull(Keys.CANCEL).putNull(Keys.SUSPEND);
    }

    public static boolean isCancelled(ObjectMeta object) {
        String value = WireValues.mapOrEmpty(object.getAnnotations()).get(Keys.CANCEL);
        return value != null && (value.equals("true") || value.equals(object.getUid()));
    }

    /** The value of the retry annotation, whether or not it has been acted on. */
    public static Optional<String> retryRequest(ObjectMeta object) {
        return Optional.ofNullable(
                        WireValues.mapOrEmpty(object.getAnnotations()).get(Keys.RETRY))
                .filter(value -> !value.isEmpty())
                .map(value -> value.substring(0, Math.min(value.length(), MAX_RETRY_LENGTH)));
    }

    /** Whether the job has ended without success, or is about to, and has a retry that the controller will act on. */
    public static boolean awaitsRetry(Job job) {
        JobStatus status = job.getStatus();
        if (status == null || status.state() == null || isCancelled(job.getMetadata())) {
            return false;
        }
        Map<String, String> record = status.controlledResources();
        return retryRequest(job.getMetadata())
                        .filter(request -> !request.equals(record.get(Keys.RETRY)))
                        .isPresent()
                && isUnsuccessful(job);
    }

    /** Whether the job has failed or was stopped for good, or will be because it is cancelled. */
    public static boolean canRetry(Job job) {
        return isUnsuccessful(job) || (isCancelled(job.getMetadata()) && canCancel(phase(job)));
    }

    public static boolean canCancel(JobPhase phase) {
        return switch (phase) {
            case PENDING, RUNNING, RESTARTING, ABORTING, ABORTED -> true;
            case COMPLETING, COMPLETED, TERMINATING, TERMINATED, FAILED -> false;
        };
    }

    private static boolean isUnsuccessful(Job job) {
        JobPhase phase = phase(job);
        return phase == JobPhase.FAILED || phase == JobPhase.TERMINATING || phase == JobPhase.TERMINATED;
    }

    private static JobPhase phase(Job job) {
        return Optional.ofNullable(job.getStatus())
                .map(JobStatus::state)
                .flatMap(state -> JobPhase.of(state.phase()))
                .orElse(JobPhase.PENDING);
    }
}
