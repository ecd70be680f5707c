package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * Counts a queue's running pods from a list of pods. The queue's status.allocated has the same count, but lags by a
 * second or more, and is not updated while the scheduler is down.
 */
public final class RunningPodCounter {
    /** Selects the pods to pass to {@link #addPod}: those that are bound and have not finished. */
    public static final String FIELD_SELECTOR = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

    private final String queue;
    private final Instant now;
    /** Counts of the pods without a bound-queue annotation, by the namespace and name of their PodGroup. */
    private final Map<String, Integer> byGroup = new HashMap<>();

    private int count;

    public RunningPodCounter(String queue, Instant now) {
        this.queue = queue;
        this.now = now;
    }

    /**
     * Reads only metadata. A pod past its deletion grace period is not counted: it has been killed, or its node is
     * lost.
     */
    public void addPod(JsonNode pod) {
        String gracePeriodEnd = pod.at("/metadata/deletionTimestamp").textValue();
        if (gracePeriodEnd != null && !WireValues.timeOrEpoch(gracePeriodEnd).isAfter(now)) {
            return;
        }
        JsonNode annotations = pod.at("/metadata/annotations");
        if (annotations.has(Keys.BOUND_QUEUE)) {
            count += annotations.path(Keys.BOUND_QUEUE).asText().equals(queue) ? 1 : 0;
        } else if (annotations.has(Keys.GROUP_NAME)) {
            byGroup.merge(key(pod, annotations.path(Keys.GROUP_NAME).asText()), 1, Integer::sum);
        }
    }

    /** Whether the count is incomplete until every PodGroup has been added. */
    public boolean needsGroups() {
        return !byGroup.isEmpty();
    }

    public void addGroup(JsonNode group) {
        if (QueueReferenceRules.queueNameOf(group).equals(queue)) {
            count += byGroup.getOrDefault(key(group, group.at("/metadata/name").asText()), 0);
        }
    }

    public int count() {
        return count;
    }

    private static String key(JsonNode object, String group) {
        return object.at("/metadata/namespace").asText() + "/" + group;
    }
}
