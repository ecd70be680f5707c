package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pods that the job controller has yet to create for a gang, or that another owner is about to replace. They compete for capacity like pods that exist, so
 * that who gets it depends on priority and share, and not on whose pods appear first.
 */
public final class ExpectedPods {
    /** How long an enqueued gang's next pod is waited for. */
    public static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final Map<TaskGpuKindKey, Integer> replicas = new LinkedHashMap<>();
    private final Map<TaskGpuKindKey, Integer> arrived = new HashMap<>();
    private final Map<TaskGpuKindKey, PodSetKey> planned = new HashMap<>();
    private final Map<TaskGpuKindKey, PodSetKey> seen = new HashMap<>();
    private @Nullable Instant deadline;
    private boolean ended;
    private int roles;

    /** Whether the job controller created the gang, which is the only case in which its pods are known in advance. */
    public boolean isVcjob() {
        return roles > 0;
    }

    public int roles() {
        return roles;
    }

    /** How many pods are still to be created, by task and kind of GPU. */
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

    /** Uses a real pod of the task once there is one, because the API server may have added to the template. */
    public PodSetKey podSetKey(TaskGpuKindKey taskKey) {
        return requireNonNull(seen.getOrDefault(taskKey, planned.get(taskKey)));
    }

    /**
     * When the pods stop being expected, unless another arrives. Null before the gang is enqueued, and once they are no
     * longer expected.
     */
    public @Nullable Instant deadline() {
        return ended ? null : deadline;
    }

    /** Starts the timeout. The gang has been enqueued, so the job controller is creating its pods. */
    public void start(Instant now) {
        deadline = requireNonNullElse(deadline, now.plus(TIMEOUT));
    }

    public void end() {
        ended = true;
    }

    /** {@code podSetKeys} has a key for each task and each kind of GPU that the task could get. */
    void setTasks(int tasks, List<PodSetKey> podSetKeys) {
        roles = tasks;
        replicas.clear();
        Map<TaskGpuKindKey, PodSetKey> before = Map.copyOf(planned);
        planned.clear();
        podSetKeys.forEach(podSetKey -> planned.put(podSetKey.taskKey(), podSetKey));
        // A task whose template has changed no longer goes by its earlier pods.
        seen.keySet()
                .removeIf(taskKey ->
                        before.containsKey(taskKey) && !before.get(taskKey).equals(planned.get(taskKey)));
    }

    /** Sets how many pods the task has in all, by kind of GPU. */
    void setReplicas(String role, Map<String, Integer> byKind) {

        byKind.forEach((kind, pods) -> {
            var taskKey = new TaskGpuKindKey(role, kind);
            if (planned.containsKey(taskKey)) {
                replicas.put(taskKey, pods);
            }
        });
    }

    /**
     * Expects pods of the task again, because the job controller will replace some with pods of another kind of GPU.
     */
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

    /** For a gang that is not a vcjob's: expects the replacements of pods that are being deleted. */
    void expectOnly(Map<PodSetKey, Integer> pods, Instant now) {
        Stream.of(replicas, arrived, planned, seen).forEach(Map::clear);
        pods.forEach((podSetKey, count) -> {
            planned.put(
                    podSetKey.taskKey(),
                    podSetKey.constraints().areSameForWholeTask()
                            ? podSetKey
                            : new PodSetKey(
                                    podSetKey.role(),
                                    podSetKey.priority(),
                                    podSetKey.shape(),
                                    ResolvedPodConstraints.NONE));
            replicas.put(podSetKey.taskKey(), count);
        });
        restart();
        start(now);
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
                            pod.constraints.areSameForWholeTask() ? pod.constraints : plannedConstraints(taskKey)));
        }
        if (deadline != null) {
            deadline = now.plus(TIMEOUT);
        }
    }

    private ResolvedPodConstraints plannedConstraints(TaskGpuKindKey taskKey) {
        PodSetKey podSetKey = planned.get(taskKey);
        return podSetKey == null ? ResolvedPodConstraints.NONE : podSetKey.constraints();
    }

    void restart() {
        deadline = null;
        ended = false;
    }
}
