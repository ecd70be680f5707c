package io.merapi.simulation.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.inmemory.podadmission.QuotaEvaluator;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.simulation.objects.CpusAndGpus;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Evaluates the simulation's ResourceQuotas, which limit pods or whole CPUs, without any of the scheduler's arithmetic.
 */
public final class WholeCpuQuotaEvaluator implements QuotaEvaluator {
    /** A quota has at most one scope, which names one PriorityClass. */
    public static boolean covers(JsonNode quotaSpec, String priorityClass) {
        return quotaSpec
                .at("/scopeSelector/matchExpressions/0/values/0")
                .asText(priorityClass)
                .equals(priorityClass);
    }

    public static int usage(String key, CpusAndGpus request) {
        return key.equals("pods") ? 1 : request.cpus();
    }

    @Override
    public long usage(String key, StoredObject pod) {
        return pod.isFinished() ? 0 : usage(key, CpusAndGpus.requestOf(pod.json()));
    }

    @Override
    public Map<String, Long> hard(StoredObject quota) {
        return amounts(quota.status().path("hard"));
    }

    @Override
    public Map<String, Long> used(StoredObject quota) {
        return amounts(quota.status().path("used"));
    }

    private static Map<String, Long> amounts(JsonNode quantities) {
        var amounts = new LinkedHashMap<String, Long>();
        quantities.forEachEntry((key, quantity) -> amounts.put(key, quantity.asLong()));
        return amounts;
    }

    @Override
    public boolean matches(StoredObject quota, StoredObject pod) {
        return covers(quota.spec(), pod.text("/spec/priorityClassName"));
    }

    @Override
    public String format(String key, long amount) {
        return Long.toString(amount);
    }
}
