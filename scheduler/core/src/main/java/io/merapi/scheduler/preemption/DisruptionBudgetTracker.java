package io.merapi.scheduler.preemption;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.framework.Framework;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is left of the PodDisruptionBudgets as victims are chosen. */
public final class DisruptionBudgetTracker {
    private final ClusterCache cache;
    private final boolean honoured;
    private final Map<ObjectRef, Integer> left = new HashMap<>();
    private @Nullable Map<String, List<PodInfo>> running;

    public DisruptionBudgetTracker(ClusterCache cache, Framework framework) {
        this.cache = cache;
        this.honoured = framework.protections().honorsDisruptionBudgets();
    }

    /** The budget that does not allow evicting these pods, worded to follow "protected by". Null if all do. */
    public @Nullable String objection(Collection<PodInfo> pods) {
        if (!honoured) {
            return null;
        }
        return pods.stream()
                .flatMap(this::covering)
                .collect(Collectors.groupingBy(budget -> budget, LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .filter(cost -> cost.getValue() > left(cost.getKey()))
                .findFirst()
                .map(cost -> "PodDisruptionBudget " + cost.getKey().ref().key())
                .orElse(null);
    }

    /** Counts the pod as evicted, or with the sign -1 as staying after all. */
    public void spend(PodInfo pod, int sign) {
        if (honoured) {
            covering(pod).forEach(budget -> left.put(budget.ref(), left(budget) - sign));
        }
    }

    /** Whether a budget counts the pod. */
    boolean covers(PodInfo pod) {
        return honoured && covering(pod).findAny().isPresent();
    }

    private Stream<DisruptionBudgetFacts> covering(PodInfo pod) {
        return cache.disruptionBudgets().in(pod.ref().namespace()).stream()
                .filter(budget -> pod.facts().labels().match(budget.selector())
                        && !budget.disruptedPods().contains(pod.ref().name()));
    }

    /** A budget's status lags behind our own evictions, so the pods that still run are counted too. */
    private int left(DisruptionBudgetFacts budget) {
        return left.computeIfAbsent(budget.ref(), _ -> (int) Math.min(
                budget.disruptionsAllowed(),
                runningIn(budget.ref().namespace()).stream()
                                .filter(pod -> pod.facts().labels().match(budget.selector()))
                                .count()
                        - budget.desiredHealthy()));
    }

    private List<PodInfo> runningIn(String namespace) {
        if (running == null) {
            running = cache.pods().all().stream()
                    .filter(pod -> pod.stage() == PodStage.RUNNING)
                    .collect(Collectors.groupingBy(pod -> pod.ref().namespace()));
        }
        return running.getOrDefault(namespace, List.of());
    }
}
