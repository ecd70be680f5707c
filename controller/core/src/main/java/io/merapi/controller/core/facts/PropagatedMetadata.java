package io.merapi.controller.core.facts;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The labels and annotations that pass from a job to its pods, and from a pod to its automatic group. */
public record PropagatedMetadata(Map<String, String> labels, Map<String, String> annotations) {
    public static final PropagatedMetadata NONE = new PropagatedMetadata(Map.of(), Map.of());

    /** These describe a whole gang. A job's PodGroup gets them from the job, so they are not copied to its pods. */
    private static final List<String> GANG_ANNOTATIONS = List.of(
            Keys.SINGLE_NODE,
            Keys.ARCHITECTURES,
            Keys.SINGLE_ARCHITECTURE,
            Keys.MIX_GPU_KINDS,
            Keys.MIX_GPU_VENDORS,
            Keys.SHARE_GPU_CARDS,
            Keys.RUNNING_ESTIMATE,
            Keys.ACTIVE_DEADLINE,
            Keys.WORKLOAD_DEADLINE,
            Keys.SLA_WAITING_TIME,
            Keys.BARE_SLA_WAITING_TIME,
            Keys.TASK_TOPOLOGY_AFFINITY,
            Keys.TASK_TOPOLOGY_ANTI_AFFINITY,
            Keys.TASK_TOPOLOGY_ORDER);

    public static PropagatedMetadata forPods(ObjectMeta job) {
        return select(WireValues.mapOrEmpty(job.getLabels()), WireValues.mapOrEmpty(job.getAnnotations()), List.of());
    }

    public static PropagatedMetadata forGroup(Map<String, String> labels, Map<String, String> annotations) {
        return select(labels, annotations, GANG_ANNOTATIONS);
    }

    /** Adds {@link Keys#WORKLOAD_DEADLINE} if the pod or batch/v1 Job has an activeDeadlineSeconds. */
    public static Map<String, String> withDeadline(Map<String, String> annotations, @Nullable Long seconds) {
        return seconds == null
                ? annotations
                : with(annotations, Keys.WORKLOAD_DEADLINE, Math.min(seconds, Integer.MAX_VALUE) + "s");
    }

    public static Map<String, String> with(Map<String, String> annotations, String key, String value) {
        var all = new TreeMap<>(annotations);
        all.put(key, value);
        return WireValues.mapOrEmpty(all);
    }

    /** The annotations of a workload that pass to its group. */
    public static Map<String, String> inheritedAnnotations(Map<String, String> annotations) {
        var inherited = new TreeMap<>(annotations);
        inherited.keySet().removeIf(key -> !key.startsWith("volcano.sh/") && !GANG_ANNOTATIONS.contains(key));
        return WireValues.mapOrEmpty(inherited);
    }

    private static PropagatedMetadata select(
            Map<String, String> labels, Map<String, String> annotations, List<String> more) {
        String budget =
                annotations.containsKey(Keys.JDB_MIN_AVAILABLE) ? Keys.JDB_MIN_AVAILABLE : Keys.JDB_MAX_UNAVAILABLE;
        var keys = new ArrayList<>(List.of(Keys.PREEMPTABLE, Keys.COOLDOWN_TIME, Keys.REVOCABLE_ZONE, budget));
        keys.addAll(more);
        return new PropagatedMetadata(
                pick(labels, List.of(Keys.PREEMPTABLE, Keys.COOLDOWN_TIME)), pick(annotations, keys));
    }

    /** The entries that have one of these keys. */
    public static Map<String, String> pick(Map<String, String> source, List<String> keys) {
        var picked = new TreeMap<String, String>();
        for (String key : keys) {
            String value = source.get(key);
            if (value != null) {
                picked.put(key, value);
            }
        }
        return WireValues.mapOrEmpty(picked);
    }
}
