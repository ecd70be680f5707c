package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.NodeGroups;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueAffinity;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueState;
import io.merapi.api.scheduling.QueueStatus;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler keeps of a Queue. Decisions depend on the spec. {@code allocated} is its status.allocated, kept so
 * that it is written only when it changes.
 */
public record QueueFacts(ObjectRef ref, Instant created, Spec spec, Map<String, Long> allocated) implements Change {

    /**
     * The queue's spec and state.
     *
     * @param capability a resource that is missing here is unlimited
     * @param parseError why the spec cannot be read, or null
     */
    public record Spec(
            QueueState state,
            String parent,
            int weight,
            int priority,
            Map<String, Long> capability,
            Map<String, Long> guarantee,
            NodeGroupNames affinity,
            NodeGroupNames antiAffinity,
            Map<String, Long> deserved,
            SchedulingOptions options,
            @Nullable String parseError) {}

    /**
     * The settings of a queue other than its share and its limits.
     *
     * @param hierarchy the path from below the root to this queue, from Volcano's hierarchy annotations
     */
    public record SchedulingOptions(
            boolean reclaimable,
            boolean fifo,
            @Nullable Integer maxRunningJobs,
            List<HierarchyLevel> hierarchy,
            Architectures architectures) {
        static SchedulingOptions of(ObjectMeta queue, QueueSpec spec) {
            Map<String, String> annotations = WireValues.mapOrEmpty(queue.getAnnotations());
            String[] names = annotations.getOrDefault(Keys.HIERARCHY, "").split("/", -1);
            String[] weights =
                    annotations.getOrDefault(Keys.HIERARCHY_WEIGHTS, "").split("/", -1);
            return new SchedulingOptions(
                    !Boolean.FALSE.equals(spec.reclaimable()),
                    "fifo".equals(spec.dequeueStrategy()),
                    AnnotationParser.count(annotations.get(Keys.MAX_RUNNING_JOBS)),
                    IntStream.range(names[0].equals(Keys.ROOT_QUEUE) ? 1 : 0, names.length)
                            .filter(level -> !names[level].isEmpty())
                            .mapToObj(level -> new HierarchyLevel(
                                    names[level], level < weights.length ? AnnotationParser.weight(weights[level]) : 1))
                            .toList(),
                    Architectures.of(annotations::get));
        }
    }

    /** One name in a queue's hierarchy annotation, with its weight. */
    public record HierarchyLevel(String name, double weight) {}

    /** The node groups of a queue's affinity or anti-affinity. */
    public record NodeGroupNames(List<String> required, List<String> preferred) {
        static NodeGroupNames of(@Nullable NodeGroups groups) {
            return groups == null
                    ? new NodeGroupNames(List.of(), List.of())
                    : new NodeGroupNames(
                            groups.requiredDuringSchedulingIgnoredDuringExecution(),
                            groups.preferredDuringSchedulingIgnoredDuringExecution());
        }

        public boolean isEmpty() {
            return required.isEmpty() && preferred.isEmpty();
        }
    }

    public static QueueFacts of(Queue queue) {
        QueueSpec spec = requireNonNullElse(
                queue.getSpec(),
                new QueueSpec(null, Map.of(), Map.of(), null, null, 0, null, null, null, List.of(), null, Map.of()));
        QueueStatus status = queue.getStatus();
        QueueAffinity affinity = requireNonNullElse(spec.affinity(), new QueueAffinity(null, null, Map.of()));
        Map<String, Long> capability = Map.of();
        Map<String, Long> guarantee = Map.of();
        Map<String, Long> deserved = Map.of();
        String parseError = null;
        try {
            capability = QuantityParser.parseSaturating(spec.capability());
            guarantee = QuantityParser.parseSaturating(spec.guaranteed());
            deserved = QuantityParser.parseSaturating(spec.deserved());
        } catch (IllegalArgumentException e) {
            parseError = e.getMessage();
        }
        // A queue to which the controller has not yet given a state counts as open, so that its jobs need not wait for
        // that.
        QueueState state = QueueState.of(status == null ? null : status.state()).orElse(QueueState.OPEN);
        var parsed = new Spec(
                state,
                spec.parentOrRoot(),
                Math.max(1, requireNonNullElse(spec.weight(), 1)),
                spec.priority(),
                capability,
                guarantee,
                NodeGroupNames.of(affinity.nodeGroupAffinity()),
                NodeGroupNames.of(affinity.nodeGroupAntiAffinity()),
                deserved,
                SchedulingOptions.of(queue.getMetadata(), spec),
                parseError);
        return new QueueFacts(
                ObjectRef.of(queue.getMetadata()),
                WireValues.timeOrEpoch(queue.getMetadata().getCreationTimestamp()),
                parsed,
                allocated(status));
    }

    private static Map<String, Long> allocated(@Nullable QueueStatus status) {
        try {
            return status == null ? Map.of() : QuantityParser.parseSaturating(status.allocated());
        } catch (IllegalArgumentException unreadable) {
            return status == null
                    ? Map.of()
                    : status.allocated().keySet().stream().collect(Collectors.toMap(resource -> resource, _ -> -1L));
        }
    }
}
