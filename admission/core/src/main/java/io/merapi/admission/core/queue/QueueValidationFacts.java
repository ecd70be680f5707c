package io.merapi.admission.core.queue;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.Keys;
import io.merapi.api.placement.Architectures;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueState;
import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * A Queue, reduced to what the admission rules read.
 *
 * @param state empty until the controller has reconciled the queue
 * @param hasAllocatedPods whether status.allocated, which lags behind the pods, counts any in the queue or below it
 * @param hierarchy the value of the volcano.sh/hierarchy annotation, or empty
 * @param nodeGroups the required and preferred groups of its node group affinity
 * @param forbiddenNodeGroups the required groups of its node group anti-affinity
 */
public record QueueValidationFacts(
        String name,
        String parent,
        String state,
        boolean hasAllocatedPods,
        String hierarchy,
        Map<QueueResourceField, SortedMap<String, BigDecimal>> resourceLists,
        Architectures architectures,
        List<String> nodeGroups,
        List<String> forbiddenNodeGroups) {
    static final FieldPath STATE = FieldPath.ROOT.at("status").at("state");
    static final FieldPath ALLOCATED_PODS =
            FieldPath.ROOT.at("status").at("allocated").at(Quantities.PODS);

    /** Never throws. A field that cannot be parsed is treated as unset. */
    public static QueueValidationFacts of(JsonNode queue) {
        return of(queue, new ValidationResult());
    }

    static QueueValidationFacts of(JsonNode queue, ValidationResult result) {
        Optional<QueueSpec> spec = SpecReader.read(queue, QueueSpec.class, result);
        var resourceLists = new EnumMap<QueueResourceField, SortedMap<String, BigDecimal>>(QueueResourceField.class);
        for (QueueResourceField resourceList : QueueResourceField.values()) {
            resourceLists.put(
                    resourceList,
                    ResourceListRules.parse(
                            resourceList.field(), spec.map(resourceList::of).orElse(Map.of()), result));
        }
        return new QueueValidationFacts(
                FieldPath.NAME.valueIn(queue).asText(""),
                spec.map(QueueSpec::parentOrRoot).orElse(Keys.ROOT_QUEUE),
                STATE.valueIn(queue).asText(""),
                !ALLOCATED_PODS.valueIn(queue).asText("0").matches("0*"),
                HierarchyAnnotationRules.PATH.valueIn(queue).asText(""),
                resourceLists,
                Architectures.of(
                        key -> FieldPath.ANNOTATIONS.key(key).valueIn(queue).textValue()),
                queue.at("/spec/affinity/nodeGroupAffinity")
                        .valueStream()
                        .flatMap(JsonNode::valueStream)
                        .map(JsonNode::asText)
                        .toList(),
                queue.at("/spec/affinity/nodeGroupAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList());
    }

    boolean isRoot() {
        return QueueTree.isRoot(name);
    }

    boolean isOpen() {
        return state.isEmpty() || state.equals(QueueState.OPEN.wire());
    }

    SortedMap<String, BigDecimal> get(QueueResourceField resourceList) {
        return requireNonNull(resourceLists.get(resourceList));
    }

    BigDecimal amount(QueueResourceField resourceList, String resource) {
        return get(resourceList).getOrDefault(resource, BigDecimal.ZERO);
    }

    boolean hasSameAmounts(QueueValidationFacts other, QueueResourceField resourceList) {
        return get(resourceList).keySet().equals(other.get(resourceList).keySet())
                && get(resourceList).keySet().stream()
                        .allMatch(resource ->
                                amount(resourceList, resource).compareTo(other.amount(resourceList, resource)) == 0);
    }
}
