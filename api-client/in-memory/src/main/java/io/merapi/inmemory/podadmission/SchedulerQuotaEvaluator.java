package io.merapi.inmemory.podadmission;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.WireValues;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import java.util.Map;
import java.util.Optional;

/**
 * Evaluates ResourceQuotas with the scheduler's own reading of quotas and pods. An object that cannot be read counts
 * for nothing.
 */
final class SchedulerQuotaEvaluator implements QuotaEvaluator {
    /** Unlike the other keys, it counts a finished pod until that is deleted. */
    private static final String POD_OBJECTS = "count/pods";

    @Override
    public Map<String, Long> hard(StoredObject quota) {
        return facts(quota).<Map<String, Long>>map(ResourceQuotaFacts::hard).orElse(Map.of());
    }

    @Override
    public Map<String, Long> used(StoredObject quota) {
        return facts(quota).map(facts -> facts.used()).orElse(Map.of());
    }

    @Override
    public boolean matches(StoredObject quota, StoredObject pod) {
        return facts(quota).flatMap(facts -> usageOf(pod).map(facts::covers)).orElse(false);
    }

    @Override
    public long usage(String key, StoredObject pod) {
        return pod.isFinished() && !key.equals(POD_OBJECTS)
                ? 0
                : usageOf(pod).map(usage -> usage.amountOf(key)).orElse(0L);
    }

    @Override
    public String format(String key, long amount) {
        return ResourceQuotaFacts.format(key, amount);
    }

    private static Optional<ResourceQuotaFacts> facts(StoredObject quota) {
        return quota.derived(
                ResourceQuotaFacts.class, _ -> quota.decode(ResourceQuota.class).map(ResourceQuotaFacts::of));
    }

    private static Optional<ResourceQuotaUsage> usageOf(StoredObject pod) {
        return pod.derived(
                ResourceQuotaUsage.class,
                _ -> pod.decode(Pod.class).map(Pod::getSpec).map(SchedulerQuotaEvaluator::usageOf));
    }

    private static ResourceQuotaUsage usageOf(PodSpec pod) {
        return ResourceQuotaUsage.ofPod(
                PodResources.requests(pod),
                new PodQuotaAttributes(PodResources.limits(pod), QuotaScopes.of(pod)),
                WireValues.textOr(pod.getPriorityClassName(), ""),
                false);
    }
}
