package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaSpec;
import io.fabric8.kubernetes.api.model.ResourceQuotaStatus;
import io.merapi.api.ObjectRef;
import io.merapi.api.Quantities;
import io.merapi.api.QuotaScopes;
import io.merapi.api.Wire;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** A ResourceQuota, by its own keys. It covers the pods that are in all of its scopes. */
public record QuotaFacts(ObjectRef ref, SortedMap<String, Long> hard, List<Scope> scopes, Map<String, Long> used)
        implements Change {
    /** An entry of spec.scopes or of spec.scopeSelector. */
    public record Scope(String name, String operator, List<String> values) {
        boolean selects(QuotaUsage.Scopes pod) {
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

    public static QuotaFacts of(ResourceQuota quota) {
        ResourceQuotaSpec spec = requireNonNullElse(quota.getSpec(), new ResourceQuotaSpec());
        ResourceQuotaStatus status = requireNonNullElse(quota.getStatus(), new ResourceQuotaStatus());
        // The API server enforces status.hard, which is about to become spec.hard. A gang must fit both.
        var hard = new TreeMap<>(Measures.limiting(status.getHard()));
        Measures.limiting(spec.getHard()).forEach((key, amount) -> hard.merge(key, amount, Math::min));
        hard.keySet().removeIf(QuotaFacts::isUnenforced);
        var scopes = new ArrayList<Scope>();
        Wire.list(spec.getScopes()).forEach(name -> scopes.add(new Scope(name, "Exists", List.of())));
        if (spec.getScopeSelector() != null) {
            Wire.list(spec.getScopeSelector().getMatchExpressions())
                    .forEach(scope -> scopes.add(new Scope(
                            Wire.text(scope.getScopeName(), ""),
                            Wire.text(scope.getOperator(), ""),
                            Wire.list(scope.getValues()))));
        }
        return new QuotaFacts(
                ObjectRef.of(quota.getMetadata()), hard, List.copyOf(scopes), Measures.limiting(status.getUsed()));
    }

    /** Kubernetes accepts an extended resource under any key, but counts it only under "requests.". */
    private static boolean isUnenforced(String key) {
        return key.startsWith("limits.hugepages-")
                || (key.contains("/")
                        && !key.startsWith("requests.")
                        && !key.startsWith("count/")
                        && !key.contains(".storageclass.storage.k8s.io/"));
    }

    public QuotaFacts withoutUsage() {
        return new QuotaFacts(ref, hard, scopes, Map.of());
    }

    public long used(String key) {
        return used.getOrDefault(key, 0L);
    }

    public boolean covers(QuotaUsage usage) {
        QuotaUsage.Scopes pod = usage.scopes();
        return pod == null ? scopes.isEmpty() : scopes.stream().allMatch(scope -> scope.selects(pod));
    }

    public boolean hasScope(String name) {
        return scopes.stream().anyMatch(scope -> scope.name().equals(name));
    }

    /** Whether it selects pods by their priority class, and this is one of the classes. */
    public boolean limitsClass(String priorityClass) {
        return hasScope(QuotaScopes.PRIORITY_CLASS)
                && scopes.stream()
                        .filter(scope -> scope.name().equals(QuotaScopes.PRIORITY_CLASS))
                        .allMatch(scope -> scope.selectsClass(priorityClass));
    }

    /** What so many pods of each usage would add under the key. */
    public long charge(Map<QuotaUsage, Long> pods, String key) {
        long sum = 0;
        for (var each : pods.entrySet()) {
            if (covers(each.getKey())) {
                sum = Amounts.sum(
                        sum, Amounts.product(each.getValue(), each.getKey().of(key)));
            }
        }
        return sum;
    }

    /** Whether the pods would be too many even if nothing else used the quota. */
    public boolean isExceededBy(Map<QuotaUsage, Long> pods) {
        return hard.entrySet().stream().anyMatch(limit -> charge(pods, limit.getKey()) > limit.getValue());
    }

    public String describe(String key, long amount) {
        return format(key, amount) + " " + key;
    }

    public static String format(String key, long amount) {
        return Quantities.format(Measures.unit(key), amount);
    }
}
