package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A pod with its cluster, and a contrast that differs in one rule alone. The contrast has a cluster of its own only if the
 * rule lies in the cluster.
 */
record GeneratedCase(long seed, FilterRule rule, CaseBuilder original, CaseBuilder variant) {
    static final String VARIANT_SCHEDULER = "contrast";

    /** Depends on nothing but its arguments, so a case can run again by itself. */
    static GeneratedCase generate(long seed, FilterRule rule, int number, CaseNamespaces namespaces) {
        String name = rule + "-" + number;
        Function<String, CaseBuilder> blank = builderName -> {
            var random = new SeededRandom(new SplittableRandom(seed).nextLong() + name.hashCode());
            return new CaseBuilder(builderName, random, namespaces, rule.nodeCount(random));
        };
        CaseBuilder builder = blank.apply(name);
        rule.addTo(builder);
        CaseBuilder variant = blank.apply(name);
        rule.addTo(variant).run();
        if (!variant.fixtures().equals(builder.fixtures())) {
            variant = blank.apply(name + "-x");
            rule.addTo(variant).run();
        }
        variant.merge(
                variant.pod(), "metadata: {name: %s-x}, spec: {schedulerName: %s}".formatted(name, VARIANT_SCHEDULER));
        builder.addNamespaced("scheduling.volcano.sh/v1beta1", "PodGroup", "$", "spec: {minMember: 1, queue: default}");
        builder.merge(
                builder.pod(),
                "metadata: {annotations: {scheduling.k8s.io/group-name: $}}, spec: {schedulerName: volcano}");
        return new GeneratedCase(seed, rule, builder, variant);
    }

    /** Also the name of its pod. */
    String name() {
        return original.name();
    }

    String variantName() {
        return CaseBuilder.nameOf(variant.pod());
    }

    List<ObjectNode> objects() {
        var objects = new ArrayList<>(original.fixtures());
        if (!variant.name().equals(name())) {
            objects.addAll(variant.fixtures());
        }
        objects.addAll(List.of(original.pod(), variant.pod()));
        return objects;
    }

    /** One object a line, with the pod last. */
    String describe() {
        return Stream.concat(original.fixtures().stream(), Stream.of(original.pod()))
                .map(Json::text)
                .collect(Collectors.joining("\n"));
    }
}
