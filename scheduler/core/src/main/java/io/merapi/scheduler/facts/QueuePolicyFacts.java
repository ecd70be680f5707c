package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;

/** What the scheduler keeps of a QueuePolicy. */
public record QueuePolicyFacts(ObjectRef ref, PolicyRules rules) implements Change {
    public static QueuePolicyFacts of(QueuePolicy policy) {
        return new QueuePolicyFacts(ObjectRef.of(policy.getMetadata()), PolicyRules.of(policy));
    }
}
