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
 * A random pod with its cluster, and a variant that differs only in the rule under test. Comparing kube-scheduler's
 * results for the two shows whether that rule decided the case. The variant has its own nodes only if it changes
 * objects other than the pod.
 */
record GeneratedCase(long seed, FilterRule rule, CaseBuilder original, CaseBuilder variant) {
    static final String VARIANT_SCHEDULER = "variant";

    /** The result depends only on the arguments, so a failed case can be run again alone. */
    static GeneratedCase generate(long seed, FilterRule rule, int number, CaseNamespaces namespaces) {
        String name = rule + "-" + number;
        Function<String, CaseBuilder> newBuilder = builderName -> {
            var random = new SeededRandom(new SplittableRandom(seed).nextLong() + name.hashCode());
            return new CaseBuilder(builderName, random, namespaces, rule.nodeCount(random));
        };
        CaseBuilder builder = newBuilder.apply(name);
        rule.addTo(builder);
        CaseBuilder variant = newBuilder.apply(name);
        rule.addTo(variant).run();
        if (!variant.clusterObjects().equals(builder.clusterObjects())) {
            variant = newBuilder.apply(name + "-x");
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

    /** The name of the case, which is also the name of its pod. */
    String name() {
        return original.name();
    }

    String variantName() {
        return CaseBuilder.nameOf(variant.pod());
    }

    List<ObjectNode> objects() {
        var objects = new ArrayList<>(original.clusterObjects());
        if (!variant.name().equals(name())) {
            objects.addAll(variant.clusterObjects());
        }
        objects.addAll(List.of(original.pod(), variant.pod()));
        return objects;
    }

    /** Returns the case's objects as JSON, one on each line, with the pod last. */
    String describe() {
        return Stream.concat(original.clusterObjects().stream(), Stream.of(original.pod()))
                .map(Json::text)
                .collect(Collectors.joining("\n"));
    }
}
