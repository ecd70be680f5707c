package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Wire;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.facts.QuotaTraits;
import io.merapi.scheduler.facts.QuotaUsage;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.PriorityClasses;
import io.merapi.scheduler.model.Stage;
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
 * Applies ResourceQuotas with the scope PriorityClass to the class of a gang. The API server sees only the classes of pods, so a group
 * could name a class that its namespace may not use, and give its pods another. Such pods are counted here as if they had the group's
 * class, the oldest gang first. A gang whose pods do not fit has the priority of its lowest pod instead.
 */
final class PriorityQuotas {

    /** Like pods of a gang, with the class and the priority that they have themselves. */
    private record Kind(Map<String, Long> requests, QuotaTraits traits, String priorityClass, int priority) {}

    /** {@code pods} have a lower priority than their gang. */
    private record Request(GroupFacts group, String priorityClass, Map<Kind, Long> pods) {}

    private final Cluster cluster;
    private final Map<String, Map<Gang, Request>> byNamespace = new HashMap<>();

    private final Set<String> changed = new LinkedHashSet<>();

    PriorityQuotas(Cluster cluster) {
        this.cluster = cluster;
    }

    void follow(Gang gang) {
        Request request = request(gang);
        Request before = byNamespace.getOrDefault(gang.namespace(), Map.of()).get(gang);
        if (request != null) {
            byNamespace.computeIfAbsent(gang.namespace(), _ -> new HashMap<>()).put(gang, request);
        } else {
            byNamespace.computeIfPresent(
                    gang.namespace(),
                    (_, requests) -> requests.remove(gang) != null && requests.isEmpty() ? null : requests);

            cluster.gangs().limitPriority(gang, Integer.MAX_VALUE, "");
        }
        if (request == null ? before != null : !request.equals(before)) {
            changed.add(gang.namespace());
        }
    }

    private @Nullable Request request(Gang gang) {
        GroupFacts group = gang.facts();
        if (group == null || cluster.quotas().in(gang.namespace()).isEmpty()) {
            return null;
        }
        String priorityClass = gang.priority().className();
        if (limiting(gang.namespace(), priorityClass).isEmpty()) {
            return null;
        }
        Map<Kind, Long> pods = pods(gang, group);
        pods.keySet().removeIf(kind -> kind.priority() >= gang.priority().ofClass());
        return pods.isEmpty() ? null : new Request(group, priorityClass, pods);
    }

    /** A pod's priority is its spec.priority. Its owner is free to write any volcano.sh/task-priority. */
    private Map<Kind, Long> pods(Gang gang, GroupFacts group) {
        PriorityClasses classes = cluster.priorities();
        Map<String, GroupFacts.PlannedTask> tasks = group.terms().tasks().stream()
                .collect(Collectors.toMap(GroupFacts.PlannedTask::role, task -> task, (first, _) -> first));
        Map<Kind, Long> pods = new HashMap<>();
        for (Member member : gang.roster().in(Stage.UNFINISHED)) {
            PodFacts pod = member.facts();
            GroupFacts.PlannedTask task = tasks.get(pod.role());
            pods.merge(
                    new Kind(
                            pod.needs().requests(),
                            task == null ? QuotaTraits.NONE : task.quota(),
                            pod.priorityClass(),
                            requireNonNullElse(pod.tenure().priority(), classes.valueOf(pod.priorityClass()))),
                    1L,
                    Long::sum);
        }
        gang.forecast().outstanding().forEach((lot, count) -> {
            GroupFacts.PlannedTask task = requireNonNull(tasks.get(lot.role()));
            pods.merge(planned(gang, task), (long) count, Long::sum);
        });
        if (pods.isEmpty() && gang.started() == 0 && !gang.isOver()) {
            pods.put(new Kind(Map.of(), QuotaTraits.NONE, classes.orDefault(""), classes.valueOf("")), (long)
                    gang.minimum().total());
        }
        return pods;
    }

    /** Whoever writes the group can describe pods that the API server would never accept. Their class then counts for nothing. */
    private Kind planned(Gang gang, GroupFacts.PlannedTask task) {
        PriorityClasses classes = cluster.priorities();
        String named = classes.orDefault(task.priorityClass());
        var one = Map.of(QuotaUsage.ofPod(task.needs().requests(), task.quota(), named, true), 1L);
        String priorityClass = limiting(gang.namespace(), named).stream().anyMatch(quota -> quota.isExceededBy(one))
                ? classes.orDefault("")
                : named;
        return new Kind(task.needs().requests(), task.quota(), priorityClass, classes.valueOf(priorityClass));
    }

    private List<QuotaFacts> limiting(String namespace, String priorityClass) {
        return cluster.quotas().in(namespace).stream()
                .filter(quota -> quota.limitsClass(priorityClass))
                .toList();
    }

    void quotasChanged(List<String> namespaces) {
        namespaces.stream().filter(byNamespace::containsKey).forEach(changed::add);
    }

    /** Decides anew in the namespaces where something has changed. True if there were any. */
    boolean update(Round round) {
        boolean any = !changed.isEmpty();
        changed.forEach(namespace -> update(byNamespace.getOrDefault(namespace, Map.of()), round));
        changed.clear();
        return any;
    }

    private void update(Map<Gang, Request> requests, Round round) {
        Map<String, Map<QuotaUsage, Long>> granted = new HashMap<>();
        requests.entrySet().stream()
                .sorted(Comparator.comparing((Map.Entry<Gang, Request> each) ->
                                each.getValue().group().created())
                        .thenComparing(each -> each.getKey().name()))
                .forEach(each -> tell(each.getKey(), each.getValue(), grant(each.getValue(), granted), round));
    }

    /** Adds the pods to those that are {@code granted} by each quota, or returns the quota in which they do not fit. */
    private @Nullable QuotaFacts grant(Request request, Map<String, Map<QuotaUsage, Long>> granted) {
        Map<String, Map<QuotaUsage, Long>> after = new HashMap<>();
        for (QuotaFacts quota : limiting(request.group().ref().namespace(), request.priorityClass())) {
            Map<QuotaUsage, Long> uncounted = new HashMap<>();
            request.pods().forEach((kind, count) -> {
                if (!quota.limitsClass(kind.priorityClass())) {
                    QuotaDemand.add(uncounted, usage(kind, request.priorityClass()), count);
                }
            });
            Map<QuotaUsage, Long> all =
                    QuotaDemand.sum(granted.getOrDefault(quota.ref().name(), Map.of()), uncounted);
            if (quota.hard().entrySet().stream()
                    .anyMatch(hard -> quota.charge(uncounted, hard.getKey()) > 0
                            && quota.charge(all, hard.getKey()) > hard.getValue() - quota.used(hard.getKey()))) {
                return quota;
            }
            after.put(quota.ref().name(), all);
        }
        granted.putAll(after);
        return null;
    }

    /** The limits of a bound pod are not kept, but they are at least its requests. */
    private static QuotaUsage usage(Kind kind, String priorityClass) {
        Map<String, Long> limits = new HashMap<>(kind.traits().limits());
        kind.requests().forEach((resource, amount) -> limits.merge(resource, amount, Math::max));
        return QuotaUsage.ofPod(
                kind.requests(), new QuotaTraits(limits, kind.traits().scopes()), priorityClass, false);
    }

    private void tell(Gang gang, Request request, @Nullable QuotaFacts spent, Round round) {
        if (spent == null) {
            cluster.gangs().limitPriority(gang, Integer.MAX_VALUE, "");
            return;
        }
        int lowest =
                request.pods().keySet().stream().mapToInt(Kind::priority).min().orElseThrow();
        String named = request.priorityClass().isEmpty()
                ? "the default priority"
                : "its priority class " + Wire.quote(request.priorityClass());
        String cause = "it has the priority of its pods, " + lowest + ", because ResourceQuota \""
                + spent.ref().name() + "\" has no room for them in " + named;
        if (cluster.gangs().limitPriority(gang, lowest, cause)) {
            round.add(new Effect.WarnGroup(request.group().ref(), "PriorityClassOverQuota", cause));
        }
    }
}
