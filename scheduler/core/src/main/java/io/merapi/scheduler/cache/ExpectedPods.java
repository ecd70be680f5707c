package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The pods that the job controller has yet to create for a gang. They compete for room like pods that exist, so that who gets
 * it depends on priority and share, and not on whose pods appear first.
 */
public final class ExpectedPods {
    /** How long an admitted gang's pods are waited for, since the last one came. */
    public static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final Map<TaskGpuKindKey, Integer> replicas = new LinkedHashMap<>();
    private final Map<TaskGpuKindKey, Integer> arrived = new HashMap<>();
    private final Map<TaskGpuKindKey, PodSetKey> planned = new HashMap<>();
    private final Map<TaskGpuKindKey, PodSetKey> seen = new HashMap<>();
    private @Nullable Instant deadline;
    private boolean ended;
    private int roles;

    /** Whether the job controller made the gang. */
    public boolean isVcjob() {
        return roles > 0;
    }

    public int roles() {
        return roles;
    }

    /** How many pods of each lot are still to come. */
    public Map<TaskGpuKindKey, Integer> outstanding() {
        if (ended) {
            return Map.of();
        }
        var outstanding = new LinkedHashMap<TaskGpuKindKey, Integer>();
        replicas.forEach((taskKey, count) -> {
            int missing = count - arrived.getOrDefault(taskKey, 0);
            if (missing > 0) {
                outstanding.put(taskKey, missing);
            }
        });
        return outstanding;
    }

    /** A real pod is the better guide: the API server may have added to its template. */
    public PodSetKey podSetKey(TaskGpuKindKey taskKey) {
        return requireNonNull(seen.getOrDefault(taskKey, planned.get(taskKey)));
    }

    /** When the forecast ends unless another pod comes. Null before admission and after the end. */
    public @Nullable Instant deadline() {
        return ended ? null : deadline;
    }

    /** The gang is admitted, so its pods are being created. */
    public void start(Instant now) {
        deadline = requireNonNullElse(deadline, now.plus(TIMEOUT));
    }

    public void end() {
        ended = true;
    }

    /** {@code podSetKeys} has every lot that there could be. */
    void setTasks(int tasks, List<PodSetKey> podSetKeys) {
        roles = tasks;
        replicas.clear();
        Map<TaskGpuKindKey, PodSetKey> before = Map.copyOf(planned);
        planned.clear();
        podSetKeys.forEach(podSetKey -> planned.put(podSetKey.taskKey(), podSetKey));
        // What was learnt of a shape does not hold for the one that replaces it.
        seen.keySet()
                .removeIf(taskKey ->
                        before.containsKey(taskKey) && !before.get(taskKey).equals(planned.get(taskKey)));
    }

    /** How many pods the role has in all, by kind of GPU. */
    void setReplicas(String role, Map<String, Integer> byKind) {

        byKind.forEach((kind, pods) -> {
            var taskKey = new TaskGpuKindKey(role, kind);
            if (planned.containsKey(taskKey)) {
                replicas.put(taskKey, pods);
            }
        });
    }

    /** Begins again, for pods of the role that will be made anew. */
    public void expectReplacements(String role, Map<String, Integer> inAll, Map<String, Integer> coming) {
        replicas.keySet().removeIf(taskKey -> taskKey.role().equals(role));
        setReplicas(role, inAll);
        replicas.forEach((taskKey, pods) -> {
            if (taskKey.role().equals(role)) {
                arrived.put(taskKey, pods - coming.getOrDefault(taskKey.gpuKind(), 0));
            } else if (ended) {
                arrived.merge(taskKey, pods, Math::max);
            }
        });
        restart();
    }

    void podArrived(PodInfo pod, Instant now) {
        TaskGpuKindKey taskKey = pod.taskKey();
        arrived.merge(taskKey, 1, Integer::sum);
        if (pod.facts.node().isEmpty()) {
            seen.computeIfAbsent(
                    taskKey,
                    _ -> new PodSetKey(
                            taskKey.role(),
                            pod.facts.priority(),
                            pod.shape,
                            pod.constraints.areSameForWholeTask() ? pod.constraints : ResolvedPodConstraints.NONE));
        }
        if (deadline != null) {
            deadline = now.plus(TIMEOUT);
        }
    }

    void restart() {
        deadline = null;
        ended = false;
    }
}
