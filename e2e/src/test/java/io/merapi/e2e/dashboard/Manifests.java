package io.merapi.e2e.dashboard;

import io.merapi.api.GoDurations;
import java.time.Duration;

/** Manifests for {@link ServedDashboard#simulate}. */
final class Manifests {
    private Manifests() {}

    static String node(String name, int gpus) {
        return """
                ---
                {apiVersion: v1, kind: Node, metadata: {name: %s},
                  status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: %d}}}
                """.formatted(name, gpus);
    }

    /** {@code spec} is its fields, separated by commas. */
    static String queue(String name, String spec) {
        return "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}}\n"
                .formatted(name, spec);
    }

    static Vcjob vcjob(String namespace, String name) {
        return new Vcjob(namespace, name);
    }

    /** By default, one pod with one GPU, which is submitted at the start and runs for ever. */
    static final class Vcjob {
        private final String namespace;
        private final String name;
        private String queue = "default";
        private String user = "user-a";
        private String spec = "";
        private String podAnnotations = "";
        private int gpus = 1;
        private Duration submitAfter = Duration.ZERO;

        private Vcjob(String namespace, String name) {
            this.namespace = namespace;
            this.name = name;
        }

        Vcjob queue(String queue) {
            this.queue = queue;
            return this;
        }

        Vcjob user(String user) {
            this.user = user;
            return this;
        }

        Vcjob gpus(int gpus) {
            this.gpus = gpus;
            return this;
        }

        /** Further fields, separated by commas. */
        Vcjob spec(String fields) {
            spec = fields + ",";
            return this;
        }

        Vcjob submitAfter(Duration delay) {
            submitAfter = delay;
            return this;
        }

        Vcjob runFor(Duration time) {
            podAnnotations = "sandbox.merapi.io/duration: " + GoDurations.format(time);
            return this;
        }

        @Override
        public String toString() {
            return """
                    ---
                    {apiVersion: batch.volcano.sh/v1alpha1, kind: Job,
                      metadata: {namespace: %s, name: %s, annotations: {merapi.io/user: %s, merapi.io/submit-after: %s}},
                      spec: {%s queue: %s, tasks: [{name: worker, replicas: 1, template: {metadata: {annotations: {%s}},
                        spec: {restartPolicy: Never, containers: [{name: main, image: main,
                          resources: {limits: {cpu: %d, memory: %dGi, nvidia.com/gpu: %d}}}]}}}]}}
                    """.formatted(
                            namespace,
                            name,
                            user,
                            GoDurations.format(submitAfter),
                            spec,
                            queue,
                            podAnnotations,
                            4 * gpus,
                            32 * gpus,
                            gpus);
        }
    }
}
