package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.review.MessageText.quote;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.nodes.MinimumRequests;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongBiFunction;

/**
 * Refuses a vcjob or a PodGroup that a QueuePolicy would never let start. An update is judged only by what it changes,
 * so that work from before a policy stays editable.
 *
 * @param namespaceLabels those of the request's namespace
 * @param defaultPriorityClass the cluster's, or empty
 */
public record WorkloadPolicyRules(
        AdmissionRequest request,
        QueueSnapshot queues,
        Map<String, String> namespaceLabels,
        String defaultPriorityClass,
        Supplier<NodeInventory> nodes) {
    private static final FieldPath QUEUE = FieldPath.SPEC.at("queue");
    private static final FieldPath PRIORITY_CLASS = FieldPath.SPEC.at("priorityClassName");

    public ValidationResult checkJob(AdmissionSettings settings) {
        var result = new ValidationResult();
        if (!JobSizeLimits.isWithinLimits(request, new ValidationResult())) {
            return result;
        }
        EffectivePolicy policy = queues.policy(queue());
        checkQueue(policy, result);
        checkPriorityClass(PRIORITY_CLASS, policy, result);
        var runTime = new RunTimeLimitRules(request, entersQueue());
        runTime.check(policy, result);
        SpecReader.read(request.object(), JobSpec.class).ifPresent(spec -> {
            for (int i = 0; i < spec.tasks().size(); i++) {
                checkPriorityClass(
                        JobSizeLimits.TASKS.at(i).at("template").at("spec").at("priorityClassName"), policy, result);
            }
            checkCapability(JobSizeLimits.TASKS, JobSpec.class, spec, requests()::of, policy, result);
            runTime.checkGrowth(spec, policy, result);
            SchedulerBypassRules.check(this, spec, policy, settings, result);
        });
        return result;
    }

    public ValidationResult checkPodGroup() {
        var result = new ValidationResult();
        EffectivePolicy policy = queues.policy(queue());
        checkQueue(policy, result);
        checkPriorityClass(PRIORITY_CLASS, policy, result);
        new RunTimeLimitRules(request, entersQueue()).check(policy, result);
        SpecReader.read(request.object(), PodGroupSpec.class)
                .ifPresent(spec -> checkCapability(
                        FieldPath.SPEC.at("minResources"), PodGroupSpec.class, spec, requests()::of, policy, result));
        return result;
    }

    private MinimumRequests requests() {
        return new MinimumRequests(nodes);
    }

    private String queue() {
        return QueueReferenceRules.queueNameOf(request.object());
    }

    /** Whether the object is new in its queue, so that all of the queue's rules are new to it. */
    private boolean entersQueue() {
        return !request.isUpdate() || !queue().equals(QueueReferenceRules.queueNameOf(request.oldObject()));
    }

    private void checkQueue(EffectivePolicy policy, ValidationResult result) {
        if (!entersQueue()) {
            return;
        }
        policy.fault()
                .ifPresent(fault -> result.deny(
                        QUEUE, "queue " + quote(queue()) + " takes no work until its policy is corrected: " + fault));
        if (policy.fault().isEmpty()) {
            policy.namespaceRefusal(queue(), request.namespace(), namespaceLabels)
                    .ifPresent(refusal -> result.deny(QUEUE, refusal + "; " + alternatives()));
        }
    }

    private String alternatives() {
        List<String> usable = QueueReferenceRules.usableQueues(queues.forNamespace(namespaceLabels));
        return usable.isEmpty()
                ? "it may use no open queue, so ask an administrator to label it"
                : "it may use " + MessageText.list(usable);
    }

    private void checkPriorityClass(FieldPath field, EffectivePolicy policy, ValidationResult result) {
        String name = field.valueIn(request.object()).asText("");
        if (entersQueue() || !name.equals(field.valueIn(request.oldObject()).asText(""))) {
            policy.priorityClassRefusal(queue(), name, defaultPriorityClass)
                    .ifPresent(refusal -> result.deny(field, refusal));
        }
    }

    /** A gang that was too large already may still shrink. */
    private <S> void checkCapability(
            FieldPath field,
            Class<S> type,
            S spec,
            ToLongBiFunction<S, String> minimum,
            EffectivePolicy policy,
            ValidationResult result) {
        S before = entersQueue()
                ? null
                : SpecReader.read(request.oldObject(), type).orElse(null);
        for (PolicyRules.UserLimits limits : policy.userLimits()) {
            limits.capability().forEach((resource, most) -> {
                long needed = minimum.applyAsLong(spec, resource);
                if (needed > most && (before == null || needed > minimum.applyAsLong(before, resource))) {
                    result.deny(
                            field,
                            "the pods that must start together need %s %s, and QueuePolicy %s allows each user %s"
                                    .formatted(
                                            Quantities.format(resource, needed),
                                            MessageText.shorten(resource),
                                            quote(limits.policy()),
                                            Quantities.format(resource, most)));
                }
            });
        }
    }
}
