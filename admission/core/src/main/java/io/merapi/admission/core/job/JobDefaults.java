package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.queue.QueueChoice;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Patch;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Specs;
import io.merapi.api.Json;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import java.util.Objects;
import java.util.Optional;

/** Defaults of a job. They hold on update too, so that its original manifest can always be applied again. */
public final class JobDefaults {
    static final int MAX_RETRY = 3;

    private JobDefaults() {}

    public static Answer apply(Review review, Optional<String> namespaceQueue, Settings settings) {
        var findings = new Findings();
        Optional<JobSpec> spec = Specs.read(review.object(), JobSpec.class);
        if (!JobLimits.hold(review, findings)
                || spec.isEmpty()
                || spec.get().tasks().isEmpty()) {
            return new Answer(findings);
        }
        var patch = new Patch(review.object());
        QueueChoice.applyDefault(review, namespaceQueue, patch, findings);
        if (review.isUpdate()) {
            Specs.read(review.oldObject(), JobSpec.class)
                    .ifPresent(old -> new UpdateDefaults(spec.get(), old, patch, findings).apply(settings));
        } else {
            replaceZeroMinimum(spec.get(), patch, findings);
        }
        fill(patch, settings);
        return new Answer(findings, patch.operations());
    }

    /** A new job with its defaults in. */
    public static ObjectNode result(Review review, Optional<String> namespaceQueue, Settings settings) {
        var patch = new Patch(review.object());
        if (JobLimits.hold(review, new Findings())) {
            QueueChoice.applyDefault(review, namespaceQueue, patch, new Findings());
            Specs.read(review.object(), JobSpec.class)
                    .ifPresent(spec -> replaceZeroMinimum(spec, patch, new Findings()));
            fill(patch, settings);
        }
        return patch.result();
    }

    /** A job that the webhook never saw is compared as if it had. */
    static ObjectNode filled(ObjectNode job, Settings settings) {
        var patch = new Patch(job);
        fill(patch, settings);
        return patch.result();
    }

    /** As in Volcano, a new job's minAvailable of 0 means that it is not set. A task's 0 stays, and so does a stored job's. */
    private static void replaceZeroMinimum(JobSpec spec, Patch patch, Findings findings) {
        long sum = spec.tasks().stream().mapToLong(Task::minimum).sum();
        if (Objects.equals(spec.minAvailable(), 0) && sum > 0) {
            Field minimum = Field.SPEC.at("minAvailable");
            patch.set(minimum, sum);
            findings.warn(
                    minimum,
                    "0 means not set, so it is %d, the sum of the tasks' minimums; for pods to start one by one, set 1"
                            .formatted(sum));
        }
    }

    private static void fill(Patch patch, Settings settings) {
        Specs.read(patch.result(), JobSpec.class).ifPresent(spec -> {
            patch.set(Field.SPEC.at("queue"), spec.queueOrDefault());
            patch.set(
                    Field.SPEC.at("schedulerName"),
                    Wire.text(spec.schedulerName(), settings.schedulerNames().getFirst()));
            if (spec.maxRetry() == null) {
                patch.set(Field.SPEC.at("maxRetry"), MAX_RETRY);
            }
            for (int i = 0; i < spec.tasks().size(); i++) {
                fillTask(JobLimits.TASKS.at(i), spec.tasks().get(i), spec.taskName(i), patch);
            }
            if (spec.minAvailable() == null) {
                patch.set(Field.SPEC.at("minAvailable"), spec.minimum());
            }
            for (String plugin : PluginRules.implied(spec)) {
                patch.set(PluginRules.PLUGINS.key(plugin), Json.MAPPER.createArrayNode());
            }
        });
    }

    private static void fillTask(Field field, Task task, String name, Patch patch) {
        patch.set(field.at("name"), name);
        Field pod = field.at("template").at("spec");
        if (pod.at("hostNetwork").in(patch.result()).booleanValue()
                && pod.at("dnsPolicy").in(patch.result()).asText("").isEmpty()) {
            patch.set(pod.at("dnsPolicy"), "ClusterFirstWithHostNet");
        }
        if (task.minAvailable() == null) {
            patch.set(field.at("minAvailable"), task.minimum());
        }
        if (task.maxRetry() == null) {
            patch.set(field.at("maxRetry"), MAX_RETRY);
        }
    }
}
