package io.merapi.e2e.integrations;

import static io.merapi.e2e.harness.NodeFixture.node;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.StandInCrds;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.ProjectPaths;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Submits the examples of examples/clients, and waits for their pods and PodGroups. It creates the queue "team", which
 * the examples use.
 */
record IntegrationFixture(Cluster cluster) {
    static IntegrationFixture create(Cluster cluster) {
        cluster.create(example("queue.yaml"));
        cluster.queues().awaitState("team", "Open");
        return new IntegrationFixture(cluster);
    }

    static Path examplePath(String example) {
        return ProjectPaths.current().example("clients/" + example);
    }

    static String example(String name) {
        try {
            return Files.readString(examplePath(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Creates the objects with kubectl, and returns the last. A kind that the cluster lacks gets a CRD without a
     * schema.
     */
    GenericKubernetesResource submit(String manifests) {
        cluster.client().load(new ByteArrayInputStream(manifests.getBytes(UTF_8))).items().stream()
                .filter(object -> object.getApiVersion().contains("."))
                .filter(GenericKubernetesResource.class::isInstance)
                .forEach(object -> ensureCrd(object.getApiVersion(), object.getKind()));
        String created = cluster.kubectlWithInput(manifests, "create", "-f", "-", "-o", "jsonpath={@}{'\\n'}")
                .orThrow()
                .stdout();
        return cluster.client()
                .getKubernetesSerialization()
                .unmarshal(created.lines().toList().getLast(), GenericKubernetesResource.class);
    }

    void ensureCrd(String apiVersion, String kind) {
        StandInCrds.ensure(cluster, apiVersion, kind);
    }

    /** Adds a node with ample memory. */
    void addNode(int cpu) {
        cluster.add(node("node-" + cluster.client().nodes().list().getItems().size())
                .cpu(cpu)
                .memory("64Gi"));
    }

    /**
     * Submits a one-pod Job named "rival" to the default queue, which starts only if this much CPU is free and not
     * held.
     */
    void submitCompetingJob(int cpu) {
        cluster.create("""
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: rival}
                spec:
                  tasks:
                    - {replicas: 1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c, resources: {requests: {cpu: %d}}}]}}}
                """.formatted(cpu));
    }

    /** Waits until the competing Job has this phase or this reason. */
    void awaitCompetingJob(String state) {
        cluster.eventually(() -> {
            var now = cluster.jobStatus("rival").state();
            assertThat(List.of(now.phase(), now.reason())).contains(state);
        });
    }

    List<Pod> podsOfGroup(String group) {
        return cluster.pods().stream()
                .filter(pod -> group.equals(groupOf(pod)) && !pod.isMarkedForDeletion())
                .toList();
    }

    static String groupOf(Pod pod) {
        return pod.getMetadata().getAnnotations().get(Keys.GROUP_NAME);
    }

    /** Waits for the pod with this label to be given a group. */
    PodGroup awaitGroupOf(String label) {
        cluster.eventually(() -> cluster.podGroup(groupOf(podsMatching(label).getFirst())));
        return cluster.podGroup(groupOf(podsMatching(label).getFirst()));
    }

    List<Pod> podsMatching(String selector) {
        return cluster.client().pods().withLabelSelector(selector).list().getItems().stream()
                .filter(pod -> !pod.isMarkedForDeletion())
                .toList();
    }

    void finish(String selector, int exitCode) {
        podsMatching(selector).forEach(pod -> cluster.endPod(pod.getMetadata().getName(), exitCode));
    }

    void awaitRunning(String group, int pods) {
        cluster.eventually(() -> assertThat(podsOfGroup(group))
                .filteredOn(pod -> pod.getStatus().getPhase().equals("Running"))
                .hasSize(pods));
    }

    /**
     * Waits until exactly this many of the group's pods are unbound, each with a condition whose message contains the
     * text.
     */
    void awaitWaiting(String group, int pods, String expectedText) {
        cluster.eventually(() -> assertThat(podsOfGroup(group))
                .filteredOn(pod -> pod.getSpec().getNodeName() == null)
                .hasSize(pods)
                .allSatisfy(pod -> assertThat(pod.getStatus().getConditions())
                        .singleElement()
                        .satisfies(
                                condition -> assertThat(condition.getMessage()).contains(expectedText))));
    }

    /**
     * Asserts that no pod of the gang is bound while only some would fit. Then adds a node, and waits until all of them
     * run.
     */
    void assertStartsAllOrNothing(String group, int pods) {
        awaitWaiting(group, pods, "cpu");
        addNode(4);
        awaitRunning(group, pods);
    }

    void awaitPhase(String group, String phase) {
        cluster.eventually(
                () -> assertThat(cluster.podGroup(group).getStatus().phase()).isEqualTo(phase));
    }

    /** An environment in which programs act as this service account, and in the test's namespace. */
    Map<String, String> serviceAccountEnvironment(String account, Path folder) throws IOException {
        Path admin = cluster.sandbox().dir().kubeconfig();
        String token =
                cluster.kubectl("create", "token", account).orThrow().stdout().strip();
        Path file = Files.writeString(
                folder.resolve(account + ".kubeconfig"),
                Files.readString(admin)
                        .replace(KubeconfigFile.read(admin).getOauthToken(), token)
                        .replaceFirst("namespace: .*", "namespace: " + cluster.namespace()));
        return Map.of("KUBECONFIG", file.toString(), "HOME", folder.toString(), "PATH", System.getenv("PATH"));
    }

    /** The process inherits no environment variable, since one could point it at another cluster. */
    static ProcessBuilder processBuilder(Map<String, String> environment, List<String> command) {
        var builder = new ProcessBuilder(command);
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder;
    }
}
