package io.merapi.admission.core.webhook;

import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queuepolicy.WorkloadPolicyRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Validates a workload by its own rules and by the QueuePolicies, and reads the namespace only if there are any. */
record PolicyReview(ClusterReader cluster, AdmissionRequest request) {
    ValidationResult validate(
            Function<QueueSnapshot, ValidationResult> ownRules,
            Function<WorkloadPolicyRules, ValidationResult> policyRules) {
        return cluster.validateWithQueues(queues -> {
            if (queues.policies().isEmpty()) {
                return ownRules.apply(queues);
            }
            Map<String, String> labels =
                    cluster.namespaceLabels(request.namespace(), false).orElse(null);
            if (labels == null) {
                ValidationResult result = ownRules.apply(queues);
                result.deny("the labels of namespace " + MessageText.quote(request.namespace())
                        + ", which the QueuePolicies select by, could not be read; try again");
                return result;
            }
            ValidationResult byPolicies = policyRules.apply(rules(queues, labels));
            // The namespace or the policy may have been changed a moment ago to let this request pass.
            if (!byPolicies.allowed()) {
                labels = cluster.namespaceLabels(request.namespace(), true).orElse(labels);
                byPolicies = policyRules.apply(rules(queues, labels));
            }
            if (!byPolicies.allowed()) {
                byPolicies.requireFreshQueues();
            }
            ValidationResult result = ownRules.apply(queues.forNamespace(labels));
            result.merge(byPolicies, UnaryOperator.identity());
            return result;
        });
    }

    private WorkloadPolicyRules rules(QueueSnapshot queues, Map<String, String> labels) {
        return new WorkloadPolicyRules(
                request,
                queues,
                labels,
                cluster.defaultPriorityClass(),
                () -> cluster.gpuPods().inventory());
    }
}
