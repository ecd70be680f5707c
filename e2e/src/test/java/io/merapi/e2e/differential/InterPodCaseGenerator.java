package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * Generates cases for inter-pod affinity, anti-affinity and topology spread. Every selector matches only the pods of
 * its own case.
 */
final class InterPodCaseGenerator {
    private final CaseBuilder builder;
    private final SeededRandom random;

    InterPodCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
    }

    Runnable affinity() {
        addRandomLabels(builder.pod());
        // There may be no matching pod at all. A pod that matches its own affinity terms can then still be scheduled.
        random.repeat(random.pickInt(0, 1, 2, 2, 3), () -> addExistingPod(random.pick(builder.nodes())));
        addRequiredTerms(builder.pod(), "podAffinity", random.pickInt(1, 1, 2));
        return () -> builder.spec().withObject("/affinity").remove("podAffinity");
    }

    Runnable antiAffinity() {
        addRandomLabels(builder.pod());
        builder.nodes().forEach(node -> random.repeat(random.pickInt(1, 1, 2), () -> addExistingPod(node)));
        addRequiredTerms(builder.pod(), "podAntiAffinity", random.between(1, 2));
        return () -> builder.spec().withObject("/affinity").remove("podAntiAffinity");
    }

    /**
     * The anti-affinity of pods that are already bound. A few get affinity terms instead, which must not constrain the
     * new pod.
     */
    Runnable existingPodsAntiAffinity() {
        addRandomLabels(builder.pod());
        for (ObjectNode node : builder.nodes()) {
            addRequiredTerms(
                    addExistingPod(node), random.chance(90) ? "podAntiAffinity" : "podAffinity", random.between(1, 3));
        }
        return () -> {
            builder.pod().withObject("/metadata/labels").remove("app");
            builder.label(builder.pod(), CaseBuilder.CASE, "$-none");
        };
    }

    Runnable spread() {
        addRandomLabels(builder.pod());
        List<ObjectNode> open = builder.nodes();
        // A constraint rejects every node only if there is an emptier domain that the pod cannot enter, so one is
        // added.
        if (random.chance(85)) {
            ObjectNode closed = builder.addNode();
            builder.label(closed, CaseBuilder.ZONE, "$-closed");
            builder.label(closed, CaseBuilder.RACK, random.chance(85) ? "$-closed" : builder.randomDomain());
            builder.merge(
                    closed,
                    random.pick(
                            "spec: {taints: [{key: closed, effect: NoSchedule}]}",
                            "metadata: {labels: {pool: $-other}}",
                            "status: {allocatable: {pods: 0}}"));
            random.repeat(random.pickInt(0, 0, 0, 1), () -> addExistingPod(closed));
        }
        open.forEach(node -> random.repeat(random.pickInt(0, 1, 2, 2, 3), () -> addExistingPod(node)));
        for (String key :
                random.sample(random.pickInt(1, 1, 2), List.of(CaseBuilder.HOST, CaseBuilder.ZONE, CaseBuilder.RACK))) {
            boolean hard = random.chance(93);
            // Only the rack key is unique to this case. With another key, Ignore would count the nodes of other cases
            // too.
            String affinityPolicy = key.equals(CaseBuilder.RACK) ? random.pick("Ignore", "Ignore", "Honor") : "Honor";
            builder.merge(builder.spec(), """
                topologySpreadConstraints: [
                  {topologyKey: %s, maxSkew: %d, whenUnsatisfiable: %s, labelSelector: %s, %s %s %s %s}]
                """.formatted(
                    key,
                    random.pickInt(1, 1, 1, 2),
                    hard ? "DoNotSchedule" : "ScheduleAnyway",
                    selector(),
                    random.textOrEmpty(hard ? 35 : 0, "minDomains: " + random.between(2, 4) + ","),
                    random.textOrEmpty(70, "nodeAffinityPolicy: " + affinityPolicy + ","),
                    random.textOrEmpty(55, "nodeTaintsPolicy: " + random.pick("Honor", "Honor", "Ignore") + ","),
                    random.textOrEmpty(25, "matchLabelKeys: [revision]")));
        }
        return () -> builder.spec().remove("topologySpreadConstraints");
    }

    private ObjectNode addExistingPod(ObjectNode node) {
        ObjectNode boundPod = builder.addBoundPod(node);
        addRandomLabels(boundPod);
        if (random.chance(20)) {
            boundPod.withObject("/metadata")
                    .put("namespace", random.pick(builder.namespaces().all()));
        }
        builder.maybeEndOrTerminate(boundPod);
        return boundPod;
    }

    private void addRandomLabels(ObjectNode pod) {
        if (random.chance(93)) {
            builder.label(pod, "app", app());
        }
        if (random.chance(85)) {
            builder.label(pod, "revision", random.pick("new", "new", "old"));
        }
    }

    private String app() {
        return random.chance(80) ? "$-web" : "$-db";
    }

    private void addRequiredTerms(ObjectNode pod, String kind, int terms) {
        builder.merge(
                pod,
                "spec: {affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: %s}}}"
                        .formatted(kind, random.repeat(terms, this::term)));
    }

    private String term() {
        String key = random.pick(CaseBuilder.HOST, CaseBuilder.HOST, CaseBuilder.ZONE, CaseBuilder.RACK);
        if (random.chance(3)) {
            return "{topologyKey: %s}".formatted(key);
        }
        return "{topologyKey: %s, labelSelector: %s, %s %s %s}"
                .formatted(
                        key,
                        selector(),
                        random.textOrEmpty(
                                20,
                                "namespaces: "
                                        + random.sample(2, builder.namespaces().all()) + ","),
                        random.textOrEmpty(
                                25,
                                "namespaceSelector: %s,"
                                        .formatted(random.pick(
                                                "{}", "{matchLabels: {team: red}}", "{matchLabels: {team: blue}}"))),
                        random.textOrEmpty(15, random.pick("matchLabelKeys", "mismatchLabelKeys") + ": [revision]"));
    }

    private String selector() {
        String own = "{matchLabels: {case: $}, matchExpressions: [{key: app, %s}]}";
        return switch (random.between(0, 7)) {
            case 0 -> own.formatted("operator: " + random.pick("Exists", "Exists", "DoesNotExist"));
            case 1 -> own.formatted("operator: NotIn, values: [$-db]");
            case 2 -> "{matchExpressions: [{key: app, operator: In, values: [$-web, $-db]}]}";
            default -> "{matchLabels: {app: %s}}".formatted(app());
        };
    }
}
