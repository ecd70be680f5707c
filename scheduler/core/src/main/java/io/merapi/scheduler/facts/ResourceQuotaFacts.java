package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaSpec;
import io.fabric8.kubernetes.api.model.ResourceQuotaStatus;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What the scheduler keeps of a ResourceQuota. Its maps use the quota's own keys, such as {@code requests.cpu}. It
 * applies to the pods that are in all of its scopes.
 */
public record ResourceQuotaFacts(
        ObjectRef ref, SortedMap<String, Long> hard, List<Scope> scopes, Map<String, Long> used) implements Change {
    /** An entry of spec.scopes or of spec.scopeSelector. */
    public record Scope(String name, String operator, List<String> values) {
        boolean selects(ResourceQuotaUsage.ScopeAttributes pod) {
            return switch (name) {
                case QuotaScopes.TERMINATING, QuotaScopes.CROSS_NAMESPACE ->
                    pod.names().contains(name);
                case QuotaScopes.NOT_TERMINATING -> !pod.names().contains(QuotaScopes.TERMINATING);
                case QuotaScopes.BEST_EFFORT -> pod.bestEffort();
                case QuotaScopes.NOT_BEST_EFFORT -> !pod.bestEffort();
                case QuotaScopes.PRIORITY_CLASS -> selectsClass(pod.priorityClass());
                default -> false;
            };
        }

        private boolean selectsClass(String priorityClass) {
            return switch (operator) {
                case "In" -> values.contains(priorityClass);
                case "NotIn" -> !values.contains(priorityClass);
                case "DoesNotExist" -> priorityClass.isEmpty();
                default -> !priorityClass.isEmpty();
            };
        }
    }

    public static ResourceQuotaFacts of(ResourceQuota quota) {
        ResourceQuotaSpec spec = requireNonNullElse(quota.getSpec(), new ResourceQuotaSpec());
        ResourceQuotaStatus status = requireNonNullElse(quota.getStatus(), new ResourceQuotaStatus());
        // The API server enforces status.hard, which spec.hard will soon replace, so a gang must fit both.
        var hard = new TreeMap<>(QuantityParser.quotaAmounts(status.getHard()));
        QuantityParser.quotaAmounts(spec.getHard()).forEach((key, amount) -> hard.merge(key, amount, Math::min));
        hard.keySet().removeIf(ResourceQuotaFacts::isUnenforced);
        var scopes = new ArrayList<Scope>();
        WireValues.listOrEmpty(spec.getScopes()).forEach(name -> scopes.add(new Scope(name, "Exists", List.of())));
        if (spec.getScopeSelector() != null) {
            WireValues.listOrEmpty(spec.getScopeSelector().getMatchExpressions())
                    .forEach(scope -> scopes.add(new Scope(
                            WireValues.textOr(scope.getScopeName(), ""),
                            WireValues.textOr(scope.getOperator(), ""),
                            WireValues.listOrEmpty(scope.getValues()))));
        }
        return new ResourceQuotaFacts(
                ObjectRef.of(quota.getMetadata()),
                hard,
                List.copyOf(scopes),
                QuantityParser.quotaAmounts(status.getUsed()));
    }

    /** Kubernetes accepts a quota on an extended resource under any key, but enforces it only under "requests.". */
    private static boolean isUnenforced(String key) {
        return key.startsWith("limits.hugepages-")
                || (key.contains("/")
                        && !key.startsWith("requests.")
                        && !key.startsWith("count/")
                        && !key.contains(".storageclass.storage.k8s.io/"));
    }

    public ResourceQuotaFacts withoutUsage() {
        return new ResourceQuotaFacts(ref, hard, scopes, Map.of());
    }

    public long used(String key) {
        return used.getOrDefault(key, 0L);
    }

    public boolean covers(ResourceQuotaUsage usage) {
        ResourceQuotaUsage.ScopeAttributes pod = usage.scopes();
        return pod == null ? scopes.isEmpty() : scopes.stream().allMatch(scope -> scope.selects(pod));
    }

    public boolean hasScope(String name) {
        return scopes.stream().anyMatch(scope -> scope.name().equals(name));
    }

    /** Whether the quota has a PriorityClass scope, and that scope includes this class. */
    public boolean selectsPriorityClass(String priorityClass) {
        return hasScope(QuotaScopes.PRIORITY_CLASS)
                && scopes.stream()
                        .filter(scope -> scope.name().equals(QuotaScopes.PRIORITY_CLASS))
                        .allMatch(scope -> scope.selectsClass(priorityClass));
    }

    /** How much the pods would use under one key of the quota. The map gives the number of pods with each usage. */
    public long usageOf(Map<ResourceQuotaUsage, Long> pods, String key) {
        long sum = 0;
        for (var each : pods.entrySet()) {
            if (covers(each.getKey())) {
                sum = ResourceVector.sum(
                        sum,
                        ResourceVector.product(each.getValue(), each.getKey().amountOf(key)));
            }
        }
        return sum;
    }

    /** Whether the pods would exceed the quota even if nothing else used it. */
    public boolean isExceededBy(Map<ResourceQuotaUsage, Long> pods) {
        return hard.entrySet().stream().anyMatch(limit -> usageOf(pods, limit.getKey()) > limit.getValue());
    }

    public String describe(String key, long amount) {
        return format(key, amount) + " " + key;
    }

    public static String format(String key, long amount) {
        return Quantities.format(QuantityParser.resourceOfQuotaKey(key), amount);
    }
}
