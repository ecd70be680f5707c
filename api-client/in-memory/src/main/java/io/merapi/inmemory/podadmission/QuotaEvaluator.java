package io.merapi.inmemory.podadmission;

import io.merapi.inmemory.store.StoredObject;
import java.util.Map;

/** The arithmetic of ResourceQuotas. A checker that must share no code with the scheduler supplies its own. */
public interface QuotaEvaluator {
    /** Counts as the scheduler does. */
    QuotaEvaluator DEFAULT = new SchedulerQuotaEvaluator();

    /** The limits that are enforced, by the quota's keys. */
    Map<String, Long> hard(StoredObject quota);

    /** The amounts of {@code status.used}. */
    Map<String, Long> used(StoredObject quota);

    /** Whether the pod is within the quota's scopes. */
    boolean matches(StoredObject quota, StoredObject pod);

    /** What the pod, in its present phase, counts for under one key of a quota. */
    long usage(String key, StoredObject pod);

    String format(String key, long amount);
}
