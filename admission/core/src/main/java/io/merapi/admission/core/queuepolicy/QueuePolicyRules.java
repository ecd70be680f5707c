package io.merapi.admission.core.queuepolicy;

import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.Names;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.queuepolicy.QueuePolicySpec;
import io.merapi.api.queuetree.QueueTree;
import java.util.List;

/** Validates a QueuePolicy. Old faults are denied on update too, because each one stops the policy's queues. */
public final class QueuePolicyRules {
    private QueuePolicyRules() {}

    public static ValidationResult check(AdmissionRequest request, QueueSnapshot queues) {
        var result = new ValidationResult();
        SpecReader.read(request.object(), QueuePolicySpec.class, result).ifPresent(spec -> {
            var policy = new QueuePolicy();
            policy.getMetadata().setName(request.name());
            policy.setSpec(spec);
            PolicyRules.of(policy).faults().forEach(fault -> result.deny(fault.toString()));
            if (spec.perUser() != null && result.allowed()) {
                // For its warnings of misspelt resources, which would limit nothing.
                ResourceListRules.parse(
                        FieldPath.SPEC.at("perUser").at("capability"),
                        spec.perUser().capability(),
                        result);
            }
        });
        warnOfMissingQueue(request.name(), queues.names(), result);
        return result;
    }

    /** A policy may come before its queue, so that the queue is never open to all. */
    private static void warnOfMissingQueue(String name, List<String> queues, ValidationResult result) {
        if (!QueueTree.isRoot(name) && !queues.contains(name)) {
            result.requireFreshQueues();
            result.warn(
                    FieldPath.NAME,
                    "a policy applies to the queue of its name, and there is no queue " + MessageText.quote(name)
                            + " yet" + Names.didYouMean(name, queues));
        }
    }
}
