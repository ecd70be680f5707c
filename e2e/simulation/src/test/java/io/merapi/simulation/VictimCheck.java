package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Patches;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Checks that a preemptor could not have spared any of its victims, and that it outranks those that it evicts by priority. Victims are
 * chosen before the preemptor's hold is written, and evicted after that. So an eviction is wrong only if it was wrong at every decision
 * in between.
 */
final class VictimCheck {
    private static final Pattern PREEMPTOR = Pattern.compile("PodGroup " + Store.NAMESPACE + "/([\\w-]+)");

    private static final String SHAPES = "merapi.io/task-shapes";

    /** The scheduler gives up a plan whose hold is not written within a minute. */
    private static final Duration LONGEST_PLAN = Duration.ofSeconds(90);

    /**
     * What one decision knew of a gang that has a hold.
     *
     * @param wanted its pods that lack a node, or none while some have yet to come
     * @param clear the nodes on which no other gang can hold room, which raw objects would not show
     * @param priority the highest that it can have
     */
    private record Moment(
            Instant at, Layout layout, Stored group, List<Layout.Wanted> wanted, Set<String> clear, int priority) {}

    private final Witness witness;
    private final Map<String, List<Moment>> moments = new HashMap<>();

    /** By the group's UID, the patch that the scheduler last decided on. */
    private final Map<String, JsonNode> reports = new HashMap<>();

    VictimCheck(Witness witness) {
        this.witness = witness;
    }

    void judge(List<Effect> effects, Instant now) {
        Map<String, List<Effect.Evict>> byPreemptor = new TreeMap<>();
        for (Effect effect : effects) {
            if (effect instanceof Effect.ReportGroup report) {
                reports.put(report.group().uid(), Patches.of(report));
            } else if (effect instanceof Effect.Evict evict && evict.forAnother()) {
                var named = PREEMPTOR.matcher(evict.message());
                Violation.unless(named.find(), () -> "a victim is not told for whom it goes: " + evict.message());
                byPreemptor
                        .computeIfAbsent(named.group(1), _ -> new ArrayList<>())
                        .add(evict);
            }
        }
        for (Stored group : witness.all(PodGroup.class).values()) {
            if (hasHold(group) || byPreemptor.containsKey(group.name)) {
                List<Moment> own = moments.computeIfAbsent(group.name, _ -> new ArrayList<>());
                own.removeIf(moment -> moment.at().plus(LONGEST_PLAN).isBefore(now));
                own.add(moment(group, now));
            } else {
                moments.remove(group.name);
            }
        }
        byPreemptor.forEach((preemptor, evictions) -> {
            Violation.unless(
                    moments.containsKey(preemptor), () -> "pods are evicted for " + preemptor + ", which is gone");
            judge(moments.get(preemptor), evictions);
        });
    }

    private void judge(List<Moment> planned, List<Effect.Evict> evictions) {
        Stored preemptor = planned.getLast().group();
        Set<String> all =
                evictions.stream().flatMap(evict -> uids(evict).stream()).collect(Collectors.toSet());
        for (Effect.Evict evict : evictions) {
            Stored victim = witness.all(PodGroup.class)
                    .get(evict.group() == null ? "" : evict.group().name());
            if (victim == null) {
                continue;
            }
            boolean surplus = witness.hasItsMinimum(victim);
            List<List<String>> choices =
                    surplus ? uids(evict).stream().map(List::of).toList() : List.of(uids(evict));
            for (List<String> spared : choices) {
                Violation.unless(
                        !planned.stream().allMatch(moment -> fitsSparing(moment, all, spared)),
                        () -> "a victim is not needed: " + preemptor + " fits without evicting " + spared + " of "
                                + victim);
            }
            int kept = witness.members(victim)
                    .filter(pod -> all.contains(pod.uid))
                    .mapToInt(pod ->
                            pod.priorityClass().equals(victim.priorityClass()) ? pod.priority() : Integer.MIN_VALUE)
                    .min()
                    .orElse(Integer.MIN_VALUE);
            Violation.unless(
                    !evict.message().contains("higher priority")
                            || planned.stream().anyMatch(moment -> moment.priority() > kept),
                    () -> victim + " runs with priority " + kept + ", and is preempted by " + preemptor
                            + ", which has no higher one");
        }
    }

    /** Other pods that are leaving count as staying, which can only hide a needless victim. */
    private static boolean fitsSparing(Moment moment, Set<String> victims, List<String> spared) {
        return !moment.wanted().isEmpty()
                && moment.layout()
                        .keeping(pod -> spared.contains(pod.uid()) || !victims.contains(pod.uid()))
                        .fits(
                                moment.group(),
                                moment.wanted(),
                                node -> moment.clear().contains(node.name));
    }

    private static List<String> uids(Effect.Evict evict) {
        return evict.pods().stream().map(ObjectRef::uid).toList();
    }

    private Moment moment(Stored group, Instant now) {
        List<Layout.Wanted> wanted = hasAllPods(group)
                ? witness.waiting(group).map(pod -> new Layout.Wanted(pod.json)).toList()
                : List.of();
        List<Stored> holders = witness.all(PodGroup.class).values().stream()
                .filter(other -> !other.equals(group) && mayHoldRoom(other))
                .toList();
        Set<String> clear = witness.all(Node.class).values().stream()
                .filter(node ->
                        !witness.hasRejected(node) && holders.stream().noneMatch(holder -> mayHold(holder, node)))
                .map(node -> node.name)
                .collect(Collectors.toSet());
        // What is held also counts against a capability.
        Layout layout = witness.layout();
        boolean limited = layout.lineage(group.queue()).stream()
                .anyMatch(queue -> queue.spec().has("capability"));
        return new Moment(
                now, layout, group, wanted, limited && !holders.isEmpty() ? Set.of() : clear, priority(group));
    }

    /** Room is also kept for a vcjob's pods that are about to come, and for the rest of a gang that has begun. */
    private boolean mayHoldRoom(Stored group) {
        boolean admitted = group.admitted()
                || !report(group).at("/status/phase").asText("Pending").equals("Pending");
        boolean begun = witness.staying(group).findAny().isPresent();
        return hasHold(group)
                || (admitted && !group.annotation(SHAPES).isEmpty() && !hasAllPods(group))
                || (begun
                        && (!witness.hasItsMinimum(group)
                                || witness.waiting(group).findAny().isPresent()));
    }

    private boolean mayHold(Stored holder, Stored node) {
        return !hasAllPods(holder) || witness.waiting(holder).anyMatch(pod -> PlacementRules.selects(pod.json, node));
    }

    private boolean hasAllPods(Stored group) {
        String shapes = group.annotation(SHAPES);
        int size = shapes.isEmpty()
                ? group.promisedPods()
                : Manifests.read(shapes).findValues("replicas").stream()
                        .mapToInt(JsonNode::asInt)
                        .sum();
        return witness.members(group)
                        .filter(pod -> pod.hasResult() || !(pod.finished() || pod.terminating()))
                        .count()
                >= size;
    }

    private int priority(Stored group) {
        Stored named = witness.all(PriorityClass.class).get(group.priorityClass());
        return witness.members(group)
                .mapToInt(Stored::priority)
                .reduce(
                        named != null
                                ? named.json.path("value").asInt()
                                : group.priorityClass().isEmpty() ? 0 : Integer.MAX_VALUE,
                        Math::max);
    }

    private boolean hasHold(Stored group) {
        return report(group).path("metadata").path("annotations").hasNonNull(Manifests.HOLD);
    }

    private JsonNode report(Stored group) {
        return reports.getOrDefault(group.uid, group.json);
    }
}
