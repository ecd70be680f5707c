package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.List;

/** Generates random jobs and pods that use the features of the seed. */
record WorkloadGenerator(SimulationRandom random, List<String> nodes) {
    /** The label that pods are anti-affine to. */
    static final String COLOUR = "colour";

    private static final List<String> COLOURS = List.of("green", "grey");

    /** The longest duration that Go can parse. */
    private static final String LONGEST_DURATION = "2562047h";

    private static final List<String> POLICIES = List.of(
            "[]",
            "[]",
            "[{'event': 'PodFailed', 'action': 'RestartJob'}]",
            "[{'events': ['PodFailed', 'PodEvicted'], 'action': 'RestartJob'}]",
            "[{'events': ['PodFailed', 'PodEvicted'], 'action': 'RestartTask'}]",
            "[{'event': 'PodFailed', 'action': 'RestartPod'}, {'event': 'PodEvicted', 'action': 'RestartJob', 'timeout': '5s'}]",
            "[{'event': 'PodEvicted', 'action': 'TerminateJob'}]");

    String queue() {
        return random.oneOf(ClusterAdministrator.QUEUES);
    }

    CpusAndGpus request() {
        return CpusAndGpus.cpus(random.between(1, random.has(ScenarioFeature.BACKLOG) ? 2 : 3))
                .plus(gpus().byVendorName());
    }

    private GpuWorkloads gpus() {
        return new GpuWorkloads(random);
    }

    ObjectNode job(String name) {
        ObjectNode job = ManifestFactory.job(name, queue());
        ObjectNode spec = job.withObjectProperty("spec")
                .setAll(ManifestFactory.parse("{'policies': %s}".formatted(random.oneOf(POLICIES))));
        spec.put("maxRetry", random.between(2, 6));
        int minutes = runMinutes();
        int tasks = random.between(1, 2);
        int largest = random.between(1, tasks);
        boolean framework = gpus().usesFramework();
        int minimum = 0;
        for (int task = 1; task <= tasks; task++) {
            int replicas = task == largest ? random.between(1, 3) : 1;
            int least = random.chance(0.35) ? random.between(1, replicas) : replicas;
            boolean anyGpu = (framework || task == largest) && gpus().asksForAnyGpu();
            ObjectNode template =
                    anyGpu ? anyGpuTemplate(minutes) : template(framework ? CpusAndGpus.cpus(1) : request(), minutes);
            if (task == largest) {
                new VgpuWorkloads(random).addTo(template, false);
            }
            addPlacementConstraints(template, name);
            DeviceDriver.addClaim(random, template);
            ObjectNode added = ManifestFactory.addTask(job, replicas, template);
            if (tasks > 1 && least < replicas) {
                added.put("minAvailable", least);
            }
            minimum += least;
        }
        spec.put("minAvailable", minimum);
        if (random.has(ScenarioFeature.SCOPED_QUOTA) && random.chance(0.5)) {
            spec.put("priorityClassName", "high");
        } else if (random.chance(0.4)) {
            spec.put("priorityClassName", random.oneOf(ClusterAdministrator.PRIORITY_CLASSES));
        }
        if (spec.has("priorityClassName") && random.chance(0.25)) {
            spec.path("tasks").forEach(task -> task.withObject("/template/spec").put("priorityClassName", "low"));
        }
        if (random.chance(0.1)) {
            spec.putObject("plugins").putArray("svc");
        }
        if (minutes > 0 && random.chance(0.6)) {
            spec.put(
                    "runningEstimate", random.oneOf(List.of(minutes + 1, minutes + 1, minutes / 2, minutes * 3)) + "m");
        }
        if (framework) {
            gpus().addFramework(job);
        }
        gpus().addSharingPolicy(job);
        addTopologyAndVolumes(job);
        if (random.has(ScenarioFeature.EXTREME_NUMBERS)) {
            addExtremeValue(job);
        }
        return job;
    }

    private void addTopologyAndVolumes(ObjectNode job) {
        ObjectNode annotations = job.withObject("/metadata/annotations");
        if (random.has(ScenarioFeature.TOPOLOGY) && random.chance(0.5)) {
            job.withObject("/spec/networkTopology")
                    .put("mode", random.chance(0.7) ? "hard" : "soft")
                    .put("highestTierAllowed", 1);
        } else if (random.has(ScenarioFeature.TOPOLOGY) && random.chance(0.3)) {
            annotations.put("merapi.io/single-node", "true");
        }
        if (random.chance(0.15)) {
            job.withObject("/spec/tasks/0/template/spec")
                    .setAll(ManifestFactory.parse(
                            "{'volumes': [{'name': 'data', 'nfs': {'server': 'nas', 'path': '/data'}}]}"));
            job.withObject("/spec/tasks/0/template/spec/containers/0")
                    .setAll(ManifestFactory.parse("{'volumeMounts': [{'name': 'data', 'mountPath': '/data'}]}"));
            if (random.chance(0.3)) {
                annotations.put(ManifestFactory.FORCE_DELETE, "true");
            }
        }
    }

    private void addExtremeValue(ObjectNode job) {
        ObjectNode spec = job.withObjectProperty("spec");
        switch (random.between(0, 6)) {
            case 0, 1 -> spec.put("runningEstimate", LONGEST_DURATION);
            case 2 -> job.withObject("/metadata/annotations").put("merapi.io/active-deadline", LONGEST_DURATION);
            case 3 -> spec.put("ttlSecondsAfterFinished", Integer.MAX_VALUE).put("maxRetry", Integer.MAX_VALUE);
            case 4 ->
                spec.withArrayProperty("policies")
                        .addObject()
                        .put("event", "PodPending")
                        .put("action", "RestartJob")
                        .put("timeout", LONGEST_DURATION);
            case 5 ->
                spec.withObject("/tasks/0/template/spec/containers/0/resources/requests")
                        .put("cpu", "9223372036854775");
            default -> job.withObject("/metadata/annotations").put("volcano.sh/cooldown-time", LONGEST_DURATION);
        }
    }

    /** A pod template without placement constraints, for owners other than the job controller. */
    ObjectNode template() {
        return random.has(ScenarioFeature.ANY_GPU_IN_ANY_POD) && random.chance(0.5)
                ? anyGpuTemplate()
                : template(request(), runMinutes());
    }

    ObjectNode anyGpuTemplate() {
        return anyGpuTemplate(runMinutes());
    }

    ObjectNode lonePod(String name) {
        ObjectNode pod = new VgpuWorkloads(random).addTo(template(), true);
        addPlacementConstraints(pod, name);
        pod.withObjectProperty("spec").remove("nodeName");
        DeviceDriver.addClaim(random, pod);
        return ManifestFactory.podOf(pod, name);
    }

    /** One of the pods that fill the cluster. The preemptors are anti-affine to those that {@code block}. */
    ObjectNode victim(String name, String node, boolean block) {
        ObjectNode pod = template(CpusAndGpus.cpus(1), 3);
        pod.withObject("/metadata/labels").put(COLOUR, block ? COLOURS.getFirst() : COLOURS.getLast());
        pod.withObjectProperty("spec")
                .put("priorityClassName", random.chance(block ? 0.8 : 0.2) ? "medium" : "low")
                .putObject("nodeSelector")
                .put(ManifestFactory.HOSTNAME, node);
        return ManifestFactory.podOf(pod, name);
    }

    ObjectNode preemptor(String name) {
        ObjectNode pod = template(CpusAndGpus.cpus(random.between(1, 2)), 0);
        pod.withObjectProperty("spec").put("priorityClassName", "high");
        addAffinity(pod, "podAntiAffinity", COLOUR, COLOURS.getFirst(), ManifestFactory.HOSTNAME);
        return ManifestFactory.podOf(pod, name);
    }

    /** A pod's run time. With 0 the kubelet picks one of up to 40 s. */
    private int runMinutes() {
        return random.has(ScenarioFeature.LONG_JOBS) ? random.between(5, 60) : 0;
    }

    private ObjectNode anyGpuTemplate(int minutes) {
        return gpus().withMemory(template(gpus().anyGpu(), minutes));
    }

    private ObjectNode template(CpusAndGpus request, int minutes) {
        ObjectNode template = ManifestFactory.template("volcano", request, Duration.ofMinutes(minutes));
        ObjectNode spec = template.withObjectProperty("spec");
        if (random.has(ScenarioFeature.EXTREME_NUMBERS) && random.chance(0.5)) {
            spec.put("terminationGracePeriodSeconds", random.oneOf(List.of(9_223_372_036L, 1L << 31)));
        } else if (random.has(ScenarioFeature.SLOW_TERMINATION) && random.chance(0.6)) {
            spec.put("terminationGracePeriodSeconds", random.oneOf(List.of(120, 600, 3600)));
        }
        if (random.has(ScenarioFeature.PROTECTED_PODS) && random.chance(0.3)) {
            template.withObject("/metadata/annotations").put("volcano.sh/preemptable", "false");
        }
        if (random.chance(0.05)) {
            // A tenant forges the annotations that say which queue and user are charged.
            template.withObject("/metadata/annotations")
                    .put("merapi.io/bound-queue", queue())
                    .put("merapi.io/bound-group", "forged")
                    .put("merapi.io/bound-user", "forged")
                    .put("merapi.io/user", "forged");
        }
        return template;
    }

    private void addPlacementConstraints(ObjectNode template, String owner) {
        ObjectNode spec = template.withObjectProperty("spec");
        if (random.has(ScenarioFeature.PINNED_TEMPLATES) && random.chance(0.5)) {
            spec.put("nodeName", random.oneOf(nodes));
        }
        if (!random.has(ScenarioFeature.AFFINITY)) {
            return;
        }
        template.withObject("/metadata/labels")
                .put(COLOUR, random.oneOf(COLOURS))
                .put("app", owner);
        String rack = "rack" + random.between(0, 1);
        switch (random.between(0, 6)) {
            case 0 -> spec.putObject("nodeSelector").put(ManifestFactory.RACK, rack);
            case 1 ->
                spec.withArray("/affinity/nodeAffinity/%s/nodeSelectorTerms".formatted(ManifestFactory.REQUIRED))
                        .add(ManifestFactory.parse(
                                "{'matchExpressions': [{'key': '%s', 'operator': 'In', 'values': ['%s']}]}"
                                        .formatted(ManifestFactory.RACK, rack)));
            case 2, 3 ->
                addAffinity(template, "podAntiAffinity", COLOUR, random.oneOf(COLOURS), ManifestFactory.HOSTNAME);
            case 4 -> addAffinity(template, "podAffinity", "app", owner, ManifestFactory.RACK);
            default -> {
                // The pod has no constraint of its own, but the anti-affinity of others still applies to it.
            }
        }
    }

    private static void addAffinity(
            ObjectNode template, String affinityType, String label, String value, String topology) {
        template.withArray("/spec/affinity/%s/%s".formatted(affinityType, ManifestFactory.REQUIRED))
                .add(ManifestFactory.parse("{'labelSelector': {'matchLabels': {'%s': '%s'}}, 'topologyKey': '%s'}"
                        .formatted(label, value, topology)));
    }
}
