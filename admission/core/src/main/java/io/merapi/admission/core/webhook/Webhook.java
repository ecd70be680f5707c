package io.merapi.admission.core.webhook;

import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import java.util.Arrays;
import java.util.Optional;

/** The webhooks that the service offers. Those that Volcano has too have the same URL paths. */
public enum Webhook {
    MUTATE_JOB("/jobs/mutate", "Job"),
    VALIDATE_JOB("/jobs/validate", "Job"),
    PROTECT_USER("/users/protect", AdmissionRequest.ANY_KIND),
    RECORD_USER("/users/record", AdmissionRequest.ANY_KIND),
    MUTATE_QUEUE("/queues/mutate", "Queue"),
    VALIDATE_QUEUE("/queues/validate", "Queue"),
    MUTATE_POD("/pods/mutate", "Pod"),
    MUTATE_GPU_POD("/gpupods/mutate", "Pod"),
    MUTATE_POD_GROUP("/podgroups/mutate", "PodGroup"),
    VALIDATE_POD_GROUP("/podgroups/validate", "PodGroup"),
    VALIDATE_CRON_JOB("/cronjobs/validate", "CronJob"),
    VALIDATE_JOB_FLOW("/jobflows/validate", "JobFlow"),
    VALIDATE_JOB_TEMPLATE("/jobtemplates/validate", "JobTemplate"),
    VALIDATE_COMMAND("/commands/validate", "Command"),
    VALIDATE_HYPER_NODE("/hypernodes/validate", "HyperNode"),
    VALIDATE_NODE_RESERVATION("/nodereservations/validate", "NodeReservation"),
    MUTATE_QUEUE_POLICY("/queuepolicies/mutate", "QueuePolicy"),
    VALIDATE_QUEUE_POLICY("/queuepolicies/validate", "QueuePolicy");

    public final String path;
    public final String kind;

    Webhook(String path, String kind) {
        this.path = path;
        this.kind = kind;
    }

    public static Optional<Webhook> at(String path) {
        return Arrays.stream(values())
                .filter(webhook -> webhook.path.equals(path))
                .findFirst();
    }

    boolean handles(Operation operation) {
        return switch (operation) {
            case CREATE, UPDATE -> true;
            case DELETE -> this == VALIDATE_QUEUE;
            case CONNECT -> false;
        };
    }

    /** The response if the rules could not be run. A pod that was only to be routed is allowed, and all else is denied. */
    public AdmissionResponse responseOnFailure(String reason) {
        return this == MUTATE_POD
                ? new AdmissionResponse(new ValidationResult())
                : AdmissionResponse.denied("the " + kind + " could not be judged: " + reason);
    }
}
