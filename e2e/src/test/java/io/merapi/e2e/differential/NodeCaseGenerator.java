package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** Generates cases for node selectors and affinity, taints and host ports. */
final class NodeCaseGenerator {
    private final CaseBuilder builder;
    private final SeededRandom random;

    NodeCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
    }

    Runnable affinity() {
        for (ObjectNode node : builder.nodes()) {
            if (random.chance(75)) {
                builder.label(node, "disk", random.pick("ssd", "hdd", ""));
            }
            if (random.chance(80)) {
                builder.label(node, "cores", random.pick("4", "16", "016", "100", "many"));
            }
        }
        boolean selector = random.chance(30);
        if (selector) {
            builder.merge(builder.spec(), "nodeSelector: {disk: '%s'}".formatted(random.pick("ssd", "hdd", "")));
        }
        if (!selector || random.chance(30)) {
            builder.merge(builder.spec(), """
                affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: %s}}}
                """.formatted(random.repeat(random.pickInt(1, 1, 2), this::term)));
        }
        if (random.chance(30)) {
            builder.merge(builder.spec(), """
                affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
                  {weight: 100, preference: {matchExpressions: [%s]}}]}}
                """.formatted(expression()));
        }
        return () -> {
            builder.spec().withObject("/nodeSelector").remove("disk");
            builder.spec().withObject("/affinity").remove("nodeAffinity");
        };
    }

    private String term() {
        if (random.chance(5)) {
            return "{}";
        }
        String byName = "matchFields: [{key: metadata.name, operator: %s, values: [%s]}],"
                .formatted(random.pick("In", "NotIn"), CaseBuilder.nameOf(random.pick(builder.nodes())));
        return "{%s matchExpressions: %s}"
                .formatted(random.textOrEmpty(20, byName), random.repeat(random.between(1, 2), this::expression));
    }

    private String expression() {
        return switch (random.between(0, 3)) {
            case 0 -> "{key: disk, operator: %s}".formatted(random.pick("Exists", "DoesNotExist"));
            case 1 ->
                "{key: cores, operator: %s, values: ['%d']}"
                        .formatted(random.pick("Gt", "Lt"), random.pickInt(4, 16, 20));
            case 2 ->
                "{key: %s, operator: %s, values: [%s]}"
                        .formatted(CaseBuilder.ZONE, random.pick("In", "NotIn"), builder.randomDomain());
            default ->
                "{key: disk, operator: %s, values: %s}"
                        .formatted(
                                random.pick("In", "NotIn"),
                                random.sample(random.between(1, 2), List.of("ssd", "hdd", "''")));
        };
    }

    Runnable taints() {
        for (ObjectNode node : builder.nodes()) {
            if (random.chance(12)) {
                builder.merge(node, "spec: {unschedulable: true}");
            }
            for (String key : random.sample(random.pickInt(1, 1, 2), List.of("gpu", "spot"))) {
                builder.merge(
                        node,
                        "spec: {taints: [{key: %s, value: '%s', effect: %s}]}"
                                .formatted(key, random.pick("a", "b", ""), effect()));
            }
        }
        builder.merge(builder.spec(), "tolerations: " + random.repeat(random.between(1, 3), this::toleration));
        return () -> builder.merge(builder.spec(), "tolerations: [{operator: Exists}]");
    }

    private String effect() {
        return random.pick("NoSchedule", "NoSchedule", "NoSchedule", "NoExecute", "NoExecute", "PreferNoSchedule");
    }

    private String toleration() {
        String key = random.pick("gpu", "spot");
        String effect = random.textOrEmpty(50, "effect: " + effect());
        return switch (random.between(0, 9)) {
            case 0 -> "{operator: Exists, effect: %s}".formatted(effect());
            case 1 -> "{key: node.kubernetes.io/unschedulable, operator: Exists, %s}".formatted(effect);
            case 2, 3, 4 -> "{key: %s, operator: Exists, %s}".formatted(key, effect);
            default ->
                "{key: %s, value: '%s', %s %s}"
                        .formatted(key, random.pick("a", "b", ""), random.textOrEmpty(50, "operator: Equal,"), effect);
        };
    }

    Runnable hostPorts() {
        addHostPorts(builder.pod());
        for (ObjectNode node : builder.nodes()) {
            for (int left = random.between(1, 2); left > 0; left--) {
                ObjectNode boundPod = builder.addBoundPod(node);
                addHostPorts(boundPod);
                builder.maybeEndOrTerminate(boundPod);
            }
        }
        return () -> builder.spec().findParents("ports").forEach(container -> ((ObjectNode) container).remove("ports"));
    }

    /** Adds host ports to the pod's spec. Nothing listens on these addresses. */
    private void addHostPorts(ObjectNode pod) {
        boolean hostNetwork = random.chance(15);
        pod.withObject("/spec").put("hostNetwork", hostNetwork);
        for (int port : random.sample(random.pickInt(1, 2, 2), List.of(80, 443))) {
            String ports = "ports: [{containerPort: %d, %s protocol: %s, hostIP: '%s'}]"
                    .formatted(
                            port,
                            // With hostNetwork, the API server defaults hostPort to containerPort.
                            random.textOrEmpty(hostNetwork ? 0 : 95, "hostPort: " + port + ","),
                            random.chance(85) ? "TCP" : random.pick("UDP", "SCTP"),
                            random.pick("", "", "0.0.0.0", "127.0.0.1", "127.0.0.2"));
            if (random.chance(75)) {
                builder.merge(CaseBuilder.mainContainer(pod), ports);
            } else {
                builder.merge(
                        pod,
                        "spec: {initContainers: [{name: port%d, image: none, %s %s}]}"
                                .formatted(port, random.textOrEmpty(65, "restartPolicy: Always,"), ports));
            }
        }
    }
}
