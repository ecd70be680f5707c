package io.merapi.scheduler.facts.quota;

import io.merapi.api.resources.Quantities;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How much of a ResourceQuota one pod uses, or all the pods of a group's minResources.
 *
 * @param amounts by the keys of a ResourceQuota
 * @param scopes null if they are not known, in which case only quotas without scopes are taken to apply
 */
public record ResourceQuotaUsage(
        Map<String, Long> amounts, @Nullable ScopeAttributes scopes) {
    /**
     * The attributes by which a scoped quota selects pods.
     *
     * @param names see {@link QuotaScopes#of}
     * @param ofTemplate whether they come from a pod template, to which a LimitRange may yet add resources
     */
    public record ScopeAttributes(String priorityClass, List<String> names, boolean bestEffort, boolean ofTemplate) {}

    public static ResourceQuotaUsage ofPod(
            Map<String, Long> requests, PodQuotaAttributes attributes, String priorityClass, boolean ofTemplate) {
        var amounts = new HashMap<>(requests);
        attributes.limits().forEach((resource, amount) -> amounts.put("limits." + resource, amount));
        amounts.put(Quantities.PODS, 1L);
        boolean bestEffort = Stream.of(Quantities.CPU, Quantities.MEMORY)
                .allMatch(resource -> requests.getOrDefault(resource, 0L) == 0
                        && attributes.limits().getOrDefault(resource, 0L) == 0);
        return new ResourceQuotaUsage(
                amounts, new ScopeAttributes(priorityClass, attributes.scopes(), bestEffort, ofTemplate));
    }

    /** The amount under one key of a quota. As in Kubernetes, "cpu" and "requests.cpu" mean the same. */
    public long amountOf(String key) {
        if (key.startsWith("limits.")) {
            return amounts.getOrDefault(key, 0L);
        }
        String plain = key.equals("count/pods") ? Quantities.PODS : QuantityParser.resourceOfQuotaKey(key);
        return Math.max(
                amounts.getOrDefault(key, 0L),
                Math.max(amounts.getOrDefault(plain, 0L), amounts.getOrDefault("requests." + plain, 0L)));
    }
}
