package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.PodResources;
import io.merapi.api.QuotaScopes;
import io.merapi.api.scheduling.TaskShapes;
import java.util.List;
import java.util.Map;

/**
 * What a ResourceQuota looks at in a pod, and placement does not.
 *
 * @param scopes see {@link QuotaScopes#of}
 */
public record QuotaTraits(Map<String, Long> limits, List<String> scopes) {
    public static final QuotaTraits NONE = new QuotaTraits(Map.of(), List.of());

    static QuotaTraits of(PodSpec pod) {
        try {
            return new QuotaTraits(Map.copyOf(PodResources.limits(pod)), QuotaScopes.of(pod));
        } catch (IllegalArgumentException uncountable) {
            return NONE;
        }
    }

    static QuotaTraits of(TaskShapes.Alternative pod) {
        return new QuotaTraits(Measures.offered(pod.limits()), pod.quotaScopes());
    }
}
