package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;

/** Draws jobs and pods at random, with the features of the seed. */
record WorkloadGenerator(SeededRandom dice, List<String> nodes) {
    /** The label that pods are anti-affine to. */
    static final String COLOUR = "colour";

    private static final List<String> COLOURS = List.of("green", "grey");

    /** The longest that Go can parse. */
    private static final String LONGEST = "2562047h";

    private static final List<String> POLICIES = List.of(
            "[]",
            "[]",
            "[{'event': 'PodFailed', 'action': 'RestartJob'}]",
            "[{'events': ['PodFailed', 'PodEvicted'], 'action': 'RestartJob'}]",
            "[{'events': ['PodFailed', 'PodEvicted'], 'action': 'RestartTask'}]",
            "[{'event': 'PodFailed', 'action': 'RestartPod'}, {'event': 'PodEvicted', 'action': 'RestartJob', 'timeout': '5s'}]",
            "[{'event': 'PodEvicted', 'action': 'TerminateJob'}]");

    String queue() {
        return dice.oneOf(ClusterAdministrator.QUEUES);
    }

    CpusAndGpus request() {
        int gpus = dice.chance(dice.has(ScenarioFeature.GPU_KINDS) ? 0.5 : 0.2) ? 1 : 0;
        boolean amd = dice.has(ScenarioFeature.GPU_KINDS) && dice.chance(0.4);
        return new CpusAndGpus(
                dice.between(1, dice.has(ScenarioFeature.BACKLOG) ? 2 : 3), amd ? 0 : gpus, amd ? gpus : 0);
    }

    ObjectNode job(String name) {
        ObjectNode job = ManifestFactory.job(name, queue());
        ObjectNode spec = job.withObjectProperty("spec")
                .setAll(ManifestFactory.parse("{'policies': %s}".formatted(dice.oneOf(POLICIES))));
        spec.put("maxRetry", dice.between(2, 6));
        int minutes = minutes();
        int tasks = dice.between(1, 2);
        int largest = dice.between(1, tasks);
        int minimum = 0;
        for (int task = 1; task <= tasks; task++) {
            int replicas = task == largest ? dice.between(1, 3) : 1;
            int least = dice.chance(0.35) ? dice.between(1, replicas) : replicas;
            boolean anyGpu = task == largest && dice.has(ScenarioFeature.GPU_KINDS) && dice.chance(0.4);
            ObjectNode template = template(anyGpu ? new CpusAndGpus(dice.between(1, 2), 0, 0, 1) : request(), minutes);
            addRules(template, name);
            ObjectNode added = ManifestFactory.addTask(job, replicas, template);
            if (tasks > 1 && least < replicas) {
                added.put("minAvailable", least);
            }
            minimum += least;
        }
        spec.put("minAvailable", minimum);
        if (dice.has(ScenarioFeature.SCOPED_QUOTA) && dice.chance(0.5)) {
            spec.put("priorityClassName", "high");
        } else if (dice.chance(0.4)) {
            spec.put("priorityClassName", dice.oneOf(ClusterAdministrator.PRIORITY_CLASSES));
        }
        if (spec.has("priorityClassName") && dice.chance(0.25)) {
            spec.path("tasks").forEach(task -> task.withObject("/template/spec").put("priorityClassName", "low"));
        }
        if (dice.chance(0.1)) {
            spec.putObject("plugins").putArray("svc");
        }
        if (minutes > 0 && dice.chance(0.6)) {
            spec.put("runningEstimate", dice.oneOf(List.of(minutes + 1, minutes + 1, minutes / 2, minutes * 3)) + "m");
        }
        addGangRules(job);
        if (dice.has(ScenarioFeature.EXTREME_NUMBERS)) {
            addExtreme(job);
        }
        return job;
    }

    private void addGangRules(ObjectNode job) {
        ObjectNode annotations = job.withObject("/metadata/annotations");
        if (dice.has(ScenarioFeature.TOPOLOGY) && dice.chance(0.5)) {
            job.withObject("/spec/networkTopology")
                    .put("mode", dice.chance(0.7) ? "hard" : "soft")
                    .put("highestTierAllowed", 1);
        } else if (dice.has(ScenarioFeature.TOPOLOGY) && dice.chance(0.3)) {
            annotations.put("merapi.io/single-node", "true");
        }
        if (dice.chance(0.15)) {
            job.withObject("/spec/tasks/0/template/spec")
                    .setAll(ManifestFactory.parse(
                            "{'volumes': [{'name': 'data', 'nfs': {'server': 'nas', 'path': '/data'}}]}"));
            job.withObject("/spec/tasks/0/template/spec/containers/0")
                    .setAll(ManifestFactory.parse("{'volumeMounts': [{'name': 'data', 'mountPath': '/data'}]}"));
            if (dice.chance(0.3)) {
                annotations.put(ManifestFactory.FORCE_DELETE, "true");
            }
        }
    }

    private void addExtreme(ObjectNode job) {
        ObjectNode spec = job.withObjectProperty("spec");
        switch (dice.between(0, 6)) {
            case 0, 1 -> spec.put("runningEstimate", LONGEST);
            case 2 -> job.withObject("/metadata/annotations").put("merapi.io/active-deadline", LONGEST);
            case 3 -> spec.put("ttlSecondsAfterFinished", Integer.MAX_VALUE).put("maxRetry", Integer.MAX_VALUE);
            case 4 ->
                spec.withArrayProperty("policies")
                        .addObject()
                        .put("event", "PodPending")
                        .put("action", "RestartJob")
                        .put("timeout", LONGEST);
            case 5 ->
                spec.withObject("/tasks/0/template/spec/containers/0/resources/requests")
                        .put("cpu", "9223372036854775");
            default -> job.withObject("/metadata/annotations").put("volcano.sh/cooldown-time", LONGEST);
        }
    }

    /** A template with no rules for its node, as an operator other than the controller uses. */
    ObjectNode template() {
        return template(request(), minutes());
    }

    ObjectNode lonePod(String name) {
        ObjectNode pod = template();
        addRules(pod, name);
        pod.withObjectProperty("spec").remove("nodeName");
        return ManifestFactory.podOf(pod, name);
    }

    /** One of the pods that fill the cluster. The preemptors are anti-affine to those that {@code block}. */
    ObjectNode victim(String name, String node, boolean block) {
        ObjectNode pod = template(CpusAndGpus.cpus(1), 3);
        pod.withObject("/metadata/labels").put(COLOUR, block ? COLOURS.getFirst() : COLOURS.getLast());
        pod.withObjectProperty("spec")
                .put("priorityClassName", dice.chance(block ? 0.8 : 0.2) ? "medium" : "low")
                .putObject("nodeSelector")
                .put(NodeOperator.HOSTNAME, node);
        return ManifestFactory.podOf(pod, name);
    }

    ObjectNode preemptor(String name) {
        ObjectNode pod = template(CpusAndGpus.cpus(dice.between(1, 2)), 0);
        pod.withObjectProperty("spec").put("priorityClassName", "high");
        addAffinity(pod, "podAntiAffinity", COLOUR, COLOURS.getFirst(), NodeOperator.HOSTNAME);
        return ManifestFactory.podOf(pod, name);
    }

    /** 0 leaves the time to the kubelet, which takes up to 40 s. */
    private int minutes() {
        return dice.has(ScenarioFeature.LONG_JOBS) ? dice.between(5, 60) : 0;
    }

    private ObjectNode template(CpusAndGpus request, int minutes) {
        ObjectNode template = ManifestFactory.template("volcano", request, Duration.ofMinutes(minutes));
        ObjectNode spec = template.withObjectProperty("spec");
        if (dice.has(ScenarioFeature.EXTREME_NUMBERS) && dice.chance(0.5)) {
            spec.put("terminationGracePeriodSeconds", dice.oneOf(List.of(9_223_372_036L, 1L << 31)));
        } else if (dice.has(ScenarioFeature.SLOW_TERMINATION) && dice.chance(0.6)) {
            spec.put("terminationGracePeriodSeconds", dice.oneOf(List.of(120, 600, 3600)));
        }
        if (dice.chance(0.05)) {
            // A tenant who would like another queue to pay.
            template.withObject("/metadata/annotations")
                    .put("merapi.io/bound-queue", queue())
                    .put("merapi.io/bound-group", "forged");
        }
        return template;
    }

    private void addRules(ObjectNode template, String owner) {
        ObjectNode spec = template.withObjectProperty("spec");
        if (dice.has(ScenarioFeature.PINNED_TEMPLATES) && dice.chance(0.5)) {
            spec.put("nodeName", dice.oneOf(nodes));
        }
        if (!dice.has(ScenarioFeature.AFFINITY)) {
            return;
        }
        template.withObject("/metadata/labels").put(COLOUR, dice.oneOf(COLOURS)).put("app", owner);
        String rack = "rack" + dice.between(0, 1);
        switch (dice.between(0, 6)) {
            case 0 -> spec.putObject("nodeSelector").put(NodeOperator.RACK, rack);
            case 1 ->
                spec.withArray("/affinity/nodeAffinity/%s/nodeSelectorTerms".formatted(ManifestFactory.REQUIRED))
                        .add(ManifestFactory.parse(
                                "{'matchExpressions': [{'key': '%s', 'operator': 'In', 'values': ['%s']}]}"
                                        .formatted(NodeOperator.RACK, rack)));
            case 2, 3 -> addAffinity(template, "podAntiAffinity", COLOUR, dice.oneOf(COLOURS), NodeOperator.HOSTNAME);
            case 4 -> addAffinity(template, "podAffinity", "app", owner, NodeOperator.RACK);
            default -> {
                // It has no rule of its own, and still meets the anti-affinity of others.
            }
        }
    }

    private static void addAffinity(ObjectNode template, String sort, String label, String value, String topology) {
        template.withArray("/spec/affinity/%s/%s".formatted(sort, ManifestFactory.REQUIRED))
                .add(ManifestFactory.parse("{'labelSelector': {'matchLabels': {'%s': '%s'}}, 'topologyKey': '%s'}"
                        .formatted(label, value, topology)));
    }
}
