package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import java.util.HashMap;

/**
 * Validates the names of a job and its tasks, which become parts of labels, pod names, host names and a Service name.
 */
final class JobNameRules {
    private static final int MAX_LENGTH = 63;

    private JobNameRules() {}

    static void check(String job, JobSpec spec, ValidationResult result) {
        boolean fits = checkJob(job, spec, result);
        var firstUse = new HashMap<String, Integer>();
        for (int i = 0; i < spec.tasks().size(); i++) {
            FieldPath field = JobSizeLimits.TASKS.at(i).at("name");
            String task = spec.taskName(i);
            Integer first = firstUse.putIfAbsent(task, i);
            if (first != null) {
                result.deny(
                        field,
                        MessageText.quote(task) + " is already the name of " + JobSizeLimits.TASKS.at(first)
                                + "; task names must differ");
            }
            String lastPod =
                    job + "-" + task + "-" + Math.max(0, spec.tasks().get(i).replicas() - 1L);
            if (fits && lastPod.length() > MAX_LENGTH) {
                result.deny(
                        field,
                        "the pod name %s would have %d characters, and at most %d are allowed; shorten the job's or the task's name"
                                .formatted(MessageText.quote(lastPod), lastPod.length(), MAX_LENGTH));
            }
        }
    }

    /** A queue's name may have 253 characters, but the pod label that holds it only 63. */
    static void checkQueue(String queue, ValidationResult result) {
        if (queue.length() > MAX_LENGTH) {
            result.deny(
                    FieldPath.SPEC.at("queue"),
                    "%s has %d characters, and the pods' label %s holds at most %d; use a queue with a shorter name"
                            .formatted(MessageText.quote(queue), queue.length(), Keys.QUEUE_NAME, MAX_LENGTH));
        }
    }

    /** Returns whether the name is short enough. */
    private static boolean checkJob(String job, JobSpec spec, ValidationResult result) {
        String quoted = MessageText.quote(job);
        if (job.length() > MAX_LENGTH) {
            result.deny(
                    FieldPath.NAME,
                    "%s has %d characters; at most %d are allowed".formatted(quoted, job.length(), MAX_LENGTH));
            return false;
        }
        boolean service = JobPlugin.inUse(spec).contains(JobPlugin.SVC);
        if (JobPlugin.inUse(spec).contains(JobPlugin.RAY)
                && (job + JobPlugin.RAY_SERVICE_SUFFIX).length() > MAX_LENGTH) {
            result.deny(
                    FieldPath.NAME,
                    "the ray plugin's Service %s would have more than %d characters; shorten the job's name"
                            .formatted(MessageText.quote(job + JobPlugin.RAY_SERVICE_SUFFIX), MAX_LENGTH));
        }
        if (!job.matches(Names.SUBDOMAIN)) {
            result.deny(
                    FieldPath.NAME, quoted + " must be lower-case letters, digits and '-', with no '-' at either end");
        } else if (job.contains(".")) {
            String hint = "; did you mean " + MessageText.quote(job.replace('.', '-')) + "?";
            if (service) {
                result.deny(
                        FieldPath.NAME,
                        quoted + " must have no dot, as the svc plugin names a Service and hosts after it" + hint);
            } else {
                result.warn(FieldPath.NAME, quoted + " has a dot, so its pods' names are not plain host names" + hint);
            }
        } else if (service && Character.isDigit(job.charAt(0))) {
            result.warn(
                    FieldPath.NAME,
                    quoted
                            + " also names the svc plugin's Service, which most clusters require to start with a letter");
        }
        return true;
    }
}
