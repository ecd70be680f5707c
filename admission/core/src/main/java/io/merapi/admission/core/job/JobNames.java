package io.merapi.admission.core.job;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import java.util.HashMap;

/** The names of a job and its tasks, which go into labels, pod names, host names and a Service. */
final class JobNames {
    private static final int MAX_LENGTH = 63;

    private JobNames() {}

    static void check(String job, JobSpec spec, Findings findings) {
        boolean fits = checkJob(job, spec, findings);
        var firstUse = new HashMap<String, Integer>();
        for (int i = 0; i < spec.tasks().size(); i++) {
            Field field = JobLimits.TASKS.at(i).at("name");
            String task = spec.taskName(i);
            Integer first = firstUse.putIfAbsent(task, i);
            if (first != null) {
                findings.refuse(
                        field,
                        Words.quote(task) + " is already the name of " + JobLimits.TASKS.at(first)
                                + "; task names must differ");
            }
            String lastPod =
                    job + "-" + task + "-" + Math.max(0, spec.tasks().get(i).replicas() - 1L);
            if (fits && lastPod.length() > MAX_LENGTH) {
                findings.refuse(
                        field,
                        "the pod name %s would have %d characters, and at most %d are allowed; shorten the job's or the task's name"
                                .formatted(Words.quote(lastPod), lastPod.length(), MAX_LENGTH));
            }
        }
    }

    /** A queue's name may be longer than the label that carries it on each pod. */
    static void checkQueue(String queue, Findings findings) {
        if (queue.length() > MAX_LENGTH) {
            findings.refuse(
                    Field.SPEC.at("queue"),
                    "%s has %d characters, and the pods' label %s holds at most %d; use a queue with a shorter name"
                            .formatted(Words.quote(queue), queue.length(), Keys.QUEUE_NAME, MAX_LENGTH));
        }
    }

    /** Returns whether the name is short enough. */
    private static boolean checkJob(String job, JobSpec spec, Findings findings) {
        String quoted = Words.quote(job);
        if (job.length() > MAX_LENGTH) {
            findings.refuse(
                    Field.NAME,
                    "%s has %d characters; at most %d are allowed".formatted(quoted, job.length(), MAX_LENGTH));
            return false;
        }
        boolean service = JobPlugin.inUse(spec).contains(JobPlugin.SVC);
        if (JobPlugin.inUse(spec).contains(JobPlugin.RAY) && (job + JobPlugin.RAY_SERVICE).length() > MAX_LENGTH) {
            findings.refuse(
                    Field.NAME,
                    "the ray plugin's Service %s would have more than %d characters; shorten the job's name"
                            .formatted(Words.quote(job + JobPlugin.RAY_SERVICE), MAX_LENGTH));
        }
        if (!job.matches(Names.SUBDOMAIN)) {
            findings.refuse(
                    Field.NAME, quoted + " must be lower-case letters, digits and '-', with no '-' at either end");
        } else if (job.contains(".")) {
            String hint = "; did you mean " + Words.quote(job.replace('.', '-')) + "?";
            if (service) {
                findings.refuse(
                        Field.NAME,
                        quoted + " must have no dot, as the svc plugin names a Service and hosts after it" + hint);
            } else {
                findings.warn(Field.NAME, quoted + " has a dot, so its pods' names are not plain host names" + hint);
            }
        } else if (service && Character.isDigit(job.charAt(0))) {
            findings.warn(
                    Field.NAME,
                    quoted
                            + " also names the svc plugin's Service, which most clusters require to start with a letter");
        }
        return true;
    }
}
