package io.merapi.scheduler.facts.quota;

import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import java.util.List;
import java.util.Map;

/**
 * The attributes of a pod that only ResourceQuotas depend on.
 *
 * @param scopes see {@link QuotaScopes#of}
 */
public record PodQuotaAttributes(Map<String, Long> limits, List<String> scopes) {
    public static final PodQuotaAttributes NONE = new PodQuotaAttributes(Map.of(), List.of());

    public static PodQuotaAttributes of(PartialPodSpec pod) {
        try {
            return new PodQuotaAttributes(Map.copyOf(PodResources.limits(pod)), QuotaScopes.of(pod));
        } catch (IllegalArgumentException uncountable) {
            return NONE;
        }
    }

    public static PodQuotaAttributes of(TaskShapes.PodRequirements pod) {
        return new PodQuotaAttributes(QuantityParser.nodeAmounts(pod.limits()), pod.quotaScopes());
    }
}
