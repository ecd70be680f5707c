package io.merapi.admission.core.queue;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.ResourceLists;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Specs;
import io.merapi.api.Keys;
import io.merapi.api.Quantities;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueState;
import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * What the rules need of one queue.
 *
 * @param state empty until the controller has seen the queue
 * @param busy whether its status, which lags, says that pods are placed in it or below it
 * @param hierarchy the path in its annotation, or empty
 * @param nodeGroups those that its affinity names
 */
public record QueueFacts(
        String name,
        String parent,
        String state,
        boolean busy,
        String hierarchy,
        Map<Quota, SortedMap<String, BigDecimal>> quotas,
        Architectures architectures,
        List<String> nodeGroups) {
    static final Field STATE = Field.ROOT.at("status").at("state");
    static final Field PODS = Field.ROOT.at("status").at("allocated").at(Quantities.PODS);

    /** Never fails: what cannot be read of a stored queue counts as not set. */
    public static QueueFacts of(JsonNode queue) {
        return of(queue, new Findings());
    }

    static QueueFacts of(JsonNode queue, Findings findings) {
        Optional<QueueSpec> spec = Specs.read(queue, QueueSpec.class, findings);
        var quotas = new EnumMap<Quota, SortedMap<String, BigDecimal>>(Quota.class);
        for (Quota quota : Quota.values()) {
            quotas.put(
                    quota, ResourceLists.read(quota.field(), spec.map(quota::of).orElse(Map.of()), findings));
        }
        return new QueueFacts(
                Field.NAME.in(queue).asText(""),
                spec.map(QueueSpec::parentOrRoot).orElse(Keys.ROOT_QUEUE),
                STATE.in(queue).asText(""),
                !PODS.in(queue).asText("0").matches("0*"),
                HierarchyRules.PATH.in(queue).asText(""),
                quotas,
                Architectures.of(key -> Field.ANNOTATIONS.key(key).in(queue).textValue()),
                queue.at("/spec/affinity/nodeGroupAffinity")
                        .valueStream()
                        .flatMap(JsonNode::valueStream)
                        .map(JsonNode::asText)
                        .toList());
    }

    boolean isRoot() {
        return name.equals(Keys.ROOT_QUEUE);
    }

    boolean isOpen() {
        return state.isEmpty() || state.equals(QueueState.OPEN.wire());
    }

    SortedMap<String, BigDecimal> get(Quota quota) {
        return requireNonNull(quotas.get(quota));
    }

    BigDecimal amount(Quota quota, String resource) {
        return get(quota).getOrDefault(resource, BigDecimal.ZERO);
    }

    boolean agreesWith(QueueFacts other, Quota quota) {
        return get(quota).keySet().equals(other.get(quota).keySet())
                && get(quota).keySet().stream()
                        .allMatch(resource -> amount(quota, resource).compareTo(other.amount(quota, resource)) == 0);
    }
}
