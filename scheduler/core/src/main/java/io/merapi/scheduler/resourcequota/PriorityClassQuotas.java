package io.merapi.scheduler.resourcequota;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.PriorityClassCache;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies ResourceQuotas with the scope PriorityClass to the class of a gang. The API server sees only the classes of
 * pods, so a group could name a class that its namespace may not use, and give its pods another. Such pods are counted
 * here as if they had the group's class, the oldest gang first. A gang whose pods do not fit has the priority of its
 * lowest pod instead.
 */
public final class PriorityClassQuotas {

    /** What identical pods of a gang have in common, with the class and the priority that they have themselves. */
    private record PodUsageKey(
            Map<String, Long> requests, PodQuotaAttributes traits, String priorityClass, int priority) {}

    /** A gang's pods whose own priority is lower than the gang's. */
    private record Request(PodGroupFacts group, String priorityClass, Map<PodUsageKey, Long> pods) {}

    private final ClusterCache cache;
    private final Map<String, Map<Gang, Request>> byNamespace = new HashMap<>();

    private final Set<String> changed = new LinkedHashSet<>();

    public PriorityClassQuotas(ClusterCache cache) {
        this.cache = cache;
    }

    public void reconcile(Gang gang) {
        Request request = request(gang);
        Request before = byNamespace.getOrDefault(gang.namespace(), Map.of()).get(gang);
        if (request != null) {
            byNamespace.computeIfAbsent(gang.namespace(), _ -> new HashMap<>()).put(gang, request);
        } else {
            byNamespace.computeIfPresent(
                    gang.namespace(),
                    (_, requests) -> requests.remove(gang) != null && requests.isEmpty() ? null : requests);

            cache.gangs().limitPriority(gang, Integer.MAX_VALUE, "");
        }
        if (request == null ? before != null : !request.equals(before)) {
            changed.add(gang.namespace());
        }
    }

    private @Nullable Request request(Gang gang) {
        PodGroupFacts group = gang.facts();
        if (group == null || cache.quotas().in(gang.namespace()).isEmpty()) {
            return null;
        }
        String priorityClass = gang.priority().className();
        if (limiting(gang.namespace(), priorityClass).isEmpty()) {
            return null;
        }
        Map<PodUsageKey, Long> pods = pods(gang, group);
        pods.keySet()
                .removeIf(
                        podUsageKey -> podUsageKey.priority() >= gang.priority().ofClass());
        return pods.isEmpty() ? null : new Request(group, priorityClass, pods);
    }

    /**
     * Counts the gang's pods by their spec.priority. The annotation volcano.sh/task-priority is ignored, because their
     * owner can write any value there.
     */
    private Map<PodUsageKey, Long> pods(Gang gang, PodGroupFacts group) {
        PriorityClassCache classes = cache.priorities();
        Map<String, PodGroupFacts.TaskTemplate> tasks = group.spec().tasks().stream()
                .collect(Collectors.toMap(PodGroupFacts.TaskTemplate::role, task -> task, (first, _) -> first));
        Map<PodUsageKey, Long> pods = new HashMap<>();
        for (PodInfo podInfo : gang.pods().in(PodStage.UNFINISHED)) {
            PodFacts pod = podInfo.facts();
            PodGroupFacts.TaskTemplate task = tasks.get(pod.role());
            pods.merge(
                    new PodUsageKey(
                            pod.requirements().requests(),
                            task == null ? PodQuotaAttributes.NONE : task.quotaAttributes(),
                            pod.priorityClass(),
                            requireNonNullElse(pod.preemption().priority(), classes.valueOf(pod.priorityClass()))),
                    1L,
                    Long::sum);
        }
        gang.expectedPods().outstanding().forEach((taskKey, count) -> {
            PodGroupFacts.TaskTemplate task = requireNonNull(tasks.get(taskKey.role()));
            pods.merge(planned(gang, task), (long) count, Long::sum);
        });
        if (pods.isEmpty() && gang.startedPods() == 0 && !gang.isCompleted()) {
            pods.put(
                    new PodUsageKey(Map.of(), PodQuotaAttributes.NONE, classes.orDefault(""), classes.valueOf("")),
                    (long) gang.minimum().total());
        }
        return pods;
    }

    /**
     * Whoever writes the PodGroup can describe pods that the API server would never accept. Such pods count as having
     * the default class.
     */
    private PodUsageKey planned(Gang gang, PodGroupFacts.TaskTemplate task) {
        PriorityClassCache classes = cache.priorities();
        String named = classes.orDefault(task.priorityClass());
        var one = Map.of(
                ResourceQuotaUsage.ofPod(task.requirements().requests(), task.quotaAttributes(), named, true), 1L);
        String priorityClass = limiting(gang.namespace(), named).stream().anyMatch(quota -> quota.isExceededBy(one))
                ? classes.orDefault("")
                : named;
        return new PodUsageKey(
                task.requirements().requests(), task.quotaAttributes(), priorityClass, classes.valueOf(priorityClass));
    }

    private List<ResourceQuotaFacts> limiting(String namespace, String priorityClass) {
        return cache.quotas().in(namespace).stream()
                .filter(quota -> quota.selectsPriorityClass(priorityClass))
                .toList();
    }

    public void quotasChanged(List<String> namespaces) {
        namespaces.stream().filter(byNamespace::containsKey).forEach(changed::add);
    }

    /**
     * Works out the priority limits again in the namespaces where something has changed. Returns true if there were
     * any.
     */
    public boolean update(CurrentCycle cycle) {
        boolean any = !changed.isEmpty();
        changed.forEach(namespace -> update(byNamespace.getOrDefault(namespace, Map.of()), cycle));
        changed.clear();
        return any;
    }

    private void update(Map<Gang, Request> requests, CurrentCycle cycle) {
        Map<String, Map<ResourceQuotaUsage, Long>> granted = new HashMap<>();
        requests.entrySet().stream()
                .sorted(Comparator.comparing((Map.Entry<Gang, Request> each) ->
                                each.getValue().group().created())
                        .thenComparing(each -> each.getKey().name()))
                .forEach(each -> applyLimit(each.getKey(), each.getValue(), grant(each.getValue(), granted), cycle));
    }

    /** Adds the pods to those that are {@code granted} by each quota, or returns the quota in which they do not fit. */
    private @Nullable ResourceQuotaFacts grant(Request request, Map<String, Map<ResourceQuotaUsage, Long>> granted) {
        Map<String, Map<ResourceQuotaUsage, Long>> after = new HashMap<>();
        for (ResourceQuotaFacts quota : limiting(request.group().ref().namespace(), request.priorityClass())) {
            Map<ResourceQuotaUsage, Long> uncounted = new HashMap<>();
            request.pods().forEach((podUsageKey, count) -> {
                if (!quota.selectsPriorityClass(podUsageKey.priorityClass())) {
                    GangQuotaDemand.add(uncounted, usage(podUsageKey, request.priorityClass()), count);
                }
            });
            Map<ResourceQuotaUsage, Long> all =
                    GangQuotaDemand.sum(granted.getOrDefault(quota.ref().name(), Map.of()), uncounted);
            if (quota.hard().entrySet().stream()
                    .anyMatch(hard -> quota.usageOf(uncounted, hard.getKey()) > 0
                            && quota.usageOf(all, hard.getKey()) > hard.getValue() - quota.used(hard.getKey()))) {
                return quota;
            }
            after.put(quota.ref().name(), all);
        }
        granted.putAll(after);
        return null;
    }

    /** The limits of a bound pod are not kept, but they are at least its requests. */
    private static ResourceQuotaUsage usage(PodUsageKey podUsageKey, String priorityClass) {
        Map<String, Long> limits = new HashMap<>(podUsageKey.traits().limits());
        podUsageKey.requests().forEach((resource, amount) -> limits.merge(resource, amount, Math::max));
        return ResourceQuotaUsage.ofPod(
                podUsageKey.requests(),
                new PodQuotaAttributes(limits, podUsageKey.traits().scopes()),
                priorityClass,
                false);
    }

    private void applyLimit(Gang gang, Request request, @Nullable ResourceQuotaFacts spent, CurrentCycle cycle) {
        if (spent == null) {
            cache.gangs().limitPriority(gang, Integer.MAX_VALUE, "");
            return;
        }
        int lowest = request.pods().keySet().stream()
                .mapToInt(PodUsageKey::priority)
                .min()
                .orElseThrow();
        String named = request.priorityClass().isEmpty()
                ? "the default priority"
                : "its priority class " + WireValues.quote(request.priorityClass());
        String cause = "it has the priority of its pods, " + lowest + ", because ResourceQuota \""
                + spent.ref().name() + "\" has no room for them in " + named;
        if (cache.gangs().limitPriority(gang, lowest, cause)) {
            cycle.add(new Effect.RecordPodGroupWarning(request.group().ref(), "PriorityClassOverQuota", cause));
        }
    }
}
