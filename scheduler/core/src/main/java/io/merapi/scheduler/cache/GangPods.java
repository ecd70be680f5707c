package io.merapi.scheduler.cache;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A gang's pods, indexed by stage, task and pod set, so that counting them never needs a scan. */
public final class GangPods {
    private final Map<PodStage, Set<PodInfo>> byStage = new EnumMap<>(PodStage.class);
    private final Map<String, Map<PodStage, Integer>> countsByRole = new HashMap<>();
    private final Map<PodSetKey, NavigableSet<PodInfo>> waiting = new LinkedHashMap<>();
    private final Set<PodInfo> markedForEviction = new LinkedHashSet<>(0);
    private final Set<PodInfo> withBindFailure = new LinkedHashSet<>();
    private final Set<PodInfo> unreported = new LinkedHashSet<>();

    private final NavigableMap<String, Integer> otherSchedulers = new TreeMap<>();
    private final Set<PodInfo> unwarned = new LinkedHashSet<>(0);
    private int size;
    private int initializers;
    private int servicePods;
    private int drivers;
    private int endedDrivers;

    public boolean isEmpty() {
        return byStage.isEmpty();
    }

    public int count(PodStage podStage) {
        return byStage.getOrDefault(podStage, Set.of()).size();
    }

    public int count(Set<PodStage> stages) {
        int count = 0;
        for (PodStage podStage : stages) {
            count += count(podStage);
        }
        return count;
    }

    public int unfinished() {
        return count(PodStage.PLACED)
                + count(PodStage.UNPLACED)
                + count(PodStage.GATED)
                + count(PodStage.OTHER_SCHEDULER);
    }

    public int count(String role, Set<PodStage> stages) {
        Map<PodStage, Integer> counts = countsByRole.getOrDefault(role, Map.of());
        int count = 0;
        for (PodStage podStage : stages) {
            count += counts.getOrDefault(podStage, 0);
        }
        return count;
    }

    /** Returns a copy, so the caller may change the pods' stages while it iterates. */
    public List<PodInfo> in(PodStage podStage) {
        return List.copyOf(byStage.getOrDefault(podStage, Set.of()));
    }

    public List<PodInfo> in(Set<PodStage> stages) {
        return stream(stages).toList();
    }

    /** Makes no copy, so looking at the first few pods is cheap. */
    public Stream<PodInfo> stream(Set<PodStage> stages) {
        return byStage.entrySet().stream()
                .filter(entry -> stages.contains(entry.getKey()))
                .flatMap(entry -> entry.getValue().stream());
    }

    public List<PodInfo> all() {
        return in(byStage.keySet());
    }

    public Map<PodSetKey, NavigableSet<PodInfo>> waiting() {
        return waiting;
    }

    /** Whether some waiting pods got their kind of GPU from admission. It looks at one pod of each pod set. */
    public boolean hasWaitingAnyGpuPods() {
        for (NavigableSet<PodInfo> pods : waiting.values()) {
            if (pods.first().facts.anyGpu() != null) {
                return true;
            }
        }
        return false;
    }

    /** The pods whose last bind failed, whatever their stage is now. */
    public Set<PodInfo> withBindFailure() {
        return withBindFailure;
    }

    /**
     * The running pods that have the condition DisruptionTarget from an eviction that was interrupted before it deleted
     * them.
     */
    public Set<PodInfo> markedForEviction() {
        return markedForEviction;
    }

    /**
     * The unbound pods that have changed since their condition was last checked. The caller removes those that it has
     * handled.
     */
    public Set<PodInfo> unreported() {
        return unreported;
    }

    /** A scheduler other than this one that some of the pods name. */
    public Optional<String> otherScheduler() {
        return otherSchedulers.isEmpty() ? Optional.empty() : Optional.of(otherSchedulers.firstKey());
    }

    /** The pods that name another scheduler. Each is returned once, so that it gets one warning. */
    public List<PodInfo> takeOfOtherSchedulers() {
        List<PodInfo> taken = List.copyOf(unwarned);
        taken.forEach(pod -> pod.warnedOfOtherScheduler = true);
        unwarned.clear();
        return taken;
    }

    /** Whether some of the pods belong to a Deployment, StatefulSet or DaemonSet. */
    public boolean hasServicePods() {
        return servicePods > 0;
    }

    public boolean areAllServicePods() {
        return servicePods > 0 && servicePods == size;
    }

    public boolean hasDriver() {
        return drivers > endedDrivers;
    }

    public boolean hasDriverEnded() {
        return drivers > 0 && !hasDriver();
    }

    boolean isInitializing() {
        return initializers > 0 && initializers == size && unfinished() > 0;
    }

    /** Whether the gang has Kubeflow initializers, and they are the only pods that have succeeded. */
    public boolean isInitialized() {
        return initializers > 0 && initializers == count(PodStage.SUCCEEDED);
    }

    void add(PodInfo pod) {
        if (!pod.facts.ours() && !pod.warnedOfOtherScheduler) {
            unwarned.add(pod);
        }
        byStage.computeIfAbsent(pod.stage, _ -> new LinkedHashSet<>()).add(pod);
        updateCounts(pod, 1);
        if (pod.stage == PodStage.WAITING) {
            waiting.computeIfAbsent(pod.podSetKey(), _ -> new TreeSet<>(PodInfo.ORDER))
                    .add(pod);
        }
        if (pod.facts.preemption().markedForEviction() && PodStage.CONFIRMED.contains(pod.stage)) {
            markedForEviction.add(pod);
        }
        if (pod.bindFailure != null) {
            withBindFailure.add(pod);
        }
        if (PodStage.UNPLACED.contains(pod.stage)) {
            unreported.add(pod);
        }
    }

    void remove(PodInfo pod) {
        byStage.computeIfPresent(pod.stage, (_, pods) -> pods.remove(pod) && pods.isEmpty() ? null : pods);
        updateCounts(pod, -1);
        if (pod.stage == PodStage.WAITING) {
            waiting.computeIfPresent(pod.podSetKey(), (_, pods) -> pods.remove(pod) && pods.isEmpty() ? null : pods);
        }
        withBindFailure.remove(pod);
        markedForEviction.remove(pod);
        unreported.remove(pod);
        unwarned.remove(pod);
    }

    void move(PodInfo pod, PodStage podStage) {
        remove(pod);
        pod.stage = podStage;
        add(pod);
    }

    private void updateCounts(PodInfo pod, int change) {
        size += change;
        servicePods += pod.facts.runTime().service() ? change : 0;
        initializers += pod.type == SparkOrKubeflowPodType.INITIALIZER ? change : 0;
        drivers += pod.type == SparkOrKubeflowPodType.DRIVER ? change : 0;
        endedDrivers +=
                pod.type == SparkOrKubeflowPodType.DRIVER && (pod.facts.isFinished() || pod.stage == PodStage.LEAVING)
                        ? change
                        : 0;
        if (!pod.facts.ours()) {
            otherSchedulers.merge(pod.facts.otherScheduler(), change, (a, b) -> a + b == 0 ? null : a + b);
        }
        countsByRole
                .computeIfAbsent(pod.facts.role(), _ -> new EnumMap<>(PodStage.class))
                .merge(pod.stage, change, Integer::sum);
    }
}
