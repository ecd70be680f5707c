package io.merapi.e2e.admission;

/** Builds manifests as YAML text. Arguments that are YAML themselves use the flow style, as in {@code a: {b: c}}. */
final class YamlManifests {
    static final String CONTAINER = "{name: main, image: busybox}";

    private YamlManifests() {}

    static String task(String name, int replicas) {
        return task(name, replicas, "containers: [" + CONTAINER + "]");
    }

    static String task(String name, int replicas, String podSpec) {
        return "{name: %s, replicas: %d, template: {spec: {restartPolicy: Never, %s}}}"
                .formatted(name, replicas, podSpec);
    }

    static String job(String name) {
        return job(name, "", task("work", 2));
    }

    static String job(String name, String spec, String... tasks) {
        return object("batch.volcano.sh/v1alpha1", "Job", name, "tasks: [" + String.join(", ", tasks) + "], " + spec);
    }

    static String jobIn(String name, String queue) {
        return job(name, "queue: " + queue, task("work", 1));
    }

    static String queue(String name, String spec) {
        return object("scheduling.volcano.sh/v1beta1", "Queue", name, spec);
    }

    static String podGroup(String name, String spec) {
        return object("scheduling.volcano.sh/v1beta1", "PodGroup", name, spec);
    }

    static String hyperNode(String name, String members) {
        return object("topology.volcano.sh/v1alpha1", "HyperNode", name, "tier: 1, " + members);
    }

    private static String object(String apiVersion, String kind, String name, String spec) {
        return """
                ---
                apiVersion: %s
                kind: %s
                metadata: {name: %s}
                spec: {%s}
                """.formatted(apiVersion, kind, name, spec);
    }
}
