package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import java.math.BigInteger;

/** Denies a job with too many tasks or pods before any costlier rule runs. */
public final class JobSizeLimits {
    static final int MAX_TASKS = 1_000;
    public static final int MAX_PODS = 100_000;
    public static final FieldPath TASKS = FieldPath.SPEC.at("tasks");

    private JobSizeLimits() {}

    /** A stored job that is over a limit can still be updated, as long as it does not grow. */
    public static boolean isWithinLimits(AdmissionRequest request, ValidationResult result) {
        JsonNode tasks = TASKS.valueIn(request.object());
        JsonNode oldTasks = TASKS.valueIn(request.oldObject());
        if (tasks.size() > Math.max(MAX_TASKS, oldTasks.size())) {
            result.deny(TASKS, "%d tasks are too many; a job may have at most %d".formatted(tasks.size(), MAX_TASKS));
        }
        BigInteger pods = totalReplicas(tasks);
        if (pods.compareTo(totalReplicas(oldTasks).max(BigInteger.valueOf(MAX_PODS))) > 0) {
            result.deny(TASKS, "the replicas add up to %d pods; a job may have at most %d".formatted(pods, MAX_PODS));
        }
        return result.allowed();
    }

    private static BigInteger totalReplicas(JsonNode tasks) {
        return tasks.valueStream()
                .map(task -> task.path("replicas"))
                .filter(JsonNode::isIntegralNumber)
                .map(replicas -> replicas.bigIntegerValue().max(BigInteger.ZERO))
                .reduce(BigInteger.ZERO, BigInteger::add);
    }
}
