package io.merapi.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Submits and inspects jobs in the namespace {@code default} of the cluster whose pods really run. */
final class RealCluster implements AutoCloseable {
    private static final ResourceDefinitionContext JOB = new ResourceDefinitionContext.Builder()
            .withGroup("batch.volcano.sh")
            .withVersion("v1alpha1")
            .withKind("Job")
            .withPlural("jobs")
            .withNamespaced(true)
            .build();

    final KubernetesClient client;
    final ExternalCommand kubectl;

    RealCluster(RealNode node) throws IOException {
        Config config = Config.fromKubeconfig(Files.readString(node.kubeconfig()));
        config.setNamespace("default");
        config.setRequestTimeout((int) Duration.ofMinutes(1).toMillis());
        // A retry would hide the very failures that the suite looks for.
        config.setRequestRetryBackoffLimit(0);
        client = new KubernetesClientBuilder().withConfig(config).build();
        kubectl = new ExternalCommand("kubectl", "--kubeconfig=" + node.kubeconfig());
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(500))
                .atMost(Duration.ofMinutes(3))
                .untilAsserted(assertion);
    }

    static String manifest(String name) throws IOException {
        try (InputStream yaml = requireNonNull(RealCluster.class.getResourceAsStream(name), name)) {
            return new String(yaml.readAllBytes(), UTF_8);
        }
    }

    /** A gang whose pods run until they are deleted. */
    static String runningJob(String name, int pods) {
        return job(name, pods, "{}");
    }

    /** A gang whose pods are created but match no node, so that one machine can take any number of them. */
    static String waitingJob(String name, int pods) {
        return job(name, pods, "{pool: none}");
    }

    private static String job(String name, int pods, String nodeSelector) {
        return """
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: %s}
                spec:
                  tasks:
                    - name: w
                      replicas: %d
                      template:
                        spec:
                          restartPolicy: Never
                          nodeSelector: %s
                          containers: [{name: main, image: "busybox:1.37", command: [sleep, inf], resources: {requests: {memory: 4Mi}}}]
                """.formatted(name, pods, nodeSelector);
    }

    NonNamespaceOperation<GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            jobs() {
        return client.genericKubernetesResources(JOB).inNamespace("default");
    }

    GenericKubernetesResource submit(String job) {
        return jobs().resource(client.getKubernetesSerialization().unmarshal(job, GenericKubernetesResource.class))
                .create();
    }

    void awaitPhase(String job, String phase) {
        eventually(() -> assertThat(jobs().withName(job).require().<Object>get("status", "state", "phase"))
                .as("the phase of job " + job)
                .isEqualTo(phase));
    }

    List<Pod> podsOf(String job) {
        return client.pods().withLabel("volcano.sh/job-name", job).list().getItems();
    }

    /**
     * Lists one pod and reads remainingItemCount, because listing thousands of pods would slow down their creation.
     */
    long countPods() {
        var page = client.pods().list(new ListOptionsBuilder().withLimit(1L).build());
        return page.getItems().size() + requireNonNullElse(page.getMetadata().getRemainingItemCount(), 0L);
    }

    /** Has kube-scheduler place a pod that knows nothing of Merapi, and waits for it to succeed. */
    void runOrdinaryPod(String name) {
        kubectl.run("run", name, "--image=busybox:1.37", "--restart=Never", "--command", "--", "true");
        eventually(() -> assertThat(
                        client.pods().withName(name).require().getStatus().getPhase())
                .isEqualTo("Succeeded"));
    }

    static String name(HasMetadata object) {
        return object.getMetadata().getName();
    }

    static String uid(HasMetadata object) {
        return object.getMetadata().getUid();
    }

    @Override
    public void close() {
        client.close();
    }
}
