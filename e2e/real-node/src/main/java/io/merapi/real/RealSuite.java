package io.merapi.real;

import static io.merapi.real.RealCluster.eventually;
import static io.merapi.real.RealCluster.manifest;
import static io.merapi.real.RealCluster.name;
import static io.merapi.real.RealCluster.runningJob;
import static io.merapi.real.RealCluster.waitingJob;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests one Helm release on a node that really runs its pods, in ordered steps from the install to the uninstall. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
final class RealSuite {
    private final RealNode node;
    private final RealCluster cluster;
    private final HelmRelease release;

    @RegisterExtension
    final SequentialStepsExtension steps;

    RealSuite() throws IOException, InterruptedException {
        Path dir = Path.of(System.getProperty("merapi.real.dir"));
        node = System.getProperty("merapi.real.cluster").equals("k3s") ? new K3sNode(dir) : new LocalNode();
        for (Path image : filesIn(dir.resolve("images"))) {
            node.importImage(image);
        }
        cluster = new RealCluster(node);
        release = new HelmRelease(
                cluster, node, filesIn(dir.resolve("chart")).getFirst(), System.getProperty("merapi.real.flavor"));
        steps = new SequentialStepsExtension(release::describe);
    }

    @AfterAll
    void end() {
        cluster.close();
        node.close();
    }

    @Test
    @Order(1)
    void theChartRunsOurImagesAndTheWebhookAnswersThroughItsService() {
        release.install();

        assertThat(cluster.submit(runningJob("steady", 2)).<Object>get("spec", "minAvailable"))
                .isEqualTo(2);
        assertThatThrownBy(
                        () -> cluster.submit(runningJob("lost", 1).replace("  tasks:", "  queue: defualt\n  tasks:")))
                .hasMessageContainingAll("validatejob.volcano.sh", "denied", "did you mean \"default\"");
        assertThat(cluster.client
                        .admissionRegistration()
                        .v1()
                        .validatingWebhookConfigurations()
                        .withName("merapi-admission")
                        .require()
                        .getWebhooks())
                .allSatisfy(
                        hook -> assertThat(hook.getClientConfig().getService().getNamespace())
                                .isEqualTo(HelmRelease.NAMESPACE));
        release.awaitSettled();
        assertThat(release.pods()).allSatisfy(pod -> {
            assertThat(container(pod).getRestartCount())
                    .as(name(pod) + "'s restarts")
                    .isZero();
            assertThat(pod.getSpec().getSecurityContext().getRunAsNonRoot()).isTrue();
            assertThat(pod.getSpec()
                            .getContainers()
                            .getFirst()
                            .getSecurityContext()
                            .getReadOnlyRootFilesystem())
                    .isTrue();
        });
        cluster.awaitPhase("steady", "Running");
    }

    @Test
    @Order(2)
    void aJobsPodsReachEachOtherByThePluginsNames() throws IOException {
        cluster.submit(manifest("training.yaml"));

        cluster.awaitPhase("training", "Completed");
        assertThat(cluster.podsOf("training"))
                .hasSize(3)
                .allSatisfy(pod -> assertThat(
                                cluster.client.pods().resource(pod).getLog().lines())
                        .containsExactly(
                                "the master is rank 0 of 3, index 0",
                                "training-master-0.training is rank 0 of 3, index 0",
                                "training-worker-0.training is rank 1 of 3, index 0",
                                "training-worker-1.training is rank 2 of 3, index 1"));
    }

    @Test
    @Order(3)
    void anUpgradeARestartAndARotationFailNoSubmissionAndRestartNoPod() throws Exception {
        var certificates = new WebhookCertificates(cluster);
        List<Certificate> firstAuthorities = certificates.trustedAuthorities();
        List<String> steady = runningContainerIds(cluster.podsOf("steady"));
        List<String> oldPods = release.pods().stream().map(RealCluster::name).toList();
        long podsBefore = cluster.countPods();
        var submissions = new JobSubmissionStream(cluster);
        try (submissions) {
            release.upgrade();
            release.awaitSettled();
            submissions.assertNoneFailed("the upgrade");
            assertThat(release.pods()).map(RealCluster::name).doesNotContainAnyElementsOf(oldPods);
            assertThat(certificates.trustedAuthorities())
                    .as("the authority after an upgrade")
                    .isEqualTo(firstAuthorities);

            cluster.client.resource(release.pods("admission").getFirst()).delete();
            release.awaitSettled();
            submissions.assertNoneFailed("the restart of a replica");

            List<String> services = runningContainerIds(release.pods());
            certificates.rotate();
            var newAuthorities = new ArrayList<>(certificates.trustedAuthorities());
            newAuthorities.removeAll(firstAuthorities);
            assertThat(newAuthorities).hasSize(1);
            for (Pod replica : release.pods("admission")) {
                certificates.verifyHandshake(replica, newAuthorities);
            }
            submissions.assertNoneFailed("the rotation");
            assertThat(runningContainerIds(release.pods())).isEqualTo(services);
        }

        assertThat(submissions.failures()).isEmpty();
        eventually(() -> assertThat(cluster.countPods() - podsBefore)
                .as("the pods of the submitted jobs")
                .isEqualTo(submissions.sent()));
        assertThat(runningContainerIds(cluster.podsOf("steady"))).hasSize(2).isEqualTo(steady);
        assertThat(release.pods()).map(pod -> container(pod).getRestartCount()).containsOnly(0);
    }

    @Test
    @Order(4)
    void theStandbyCompletesTheGangThatAKilledLeaderWasBinding() throws Exception {
        var refusal = cluster.client.resourceList(manifest("refuse-bind.yaml"));
        refusal.create();
        eventually(() -> assertThatThrownBy(() -> cluster.client.raw(
                        "/api/v1/namespaces/default/pods/torn-w-3/binding?dryRun=All",
                        "POST",
                        "{\"metadata\": {\"name\": \"torn-w-3\"}, \"target\": {\"name\": \"any\"}}"))
                .hasMessageContaining("not this one"));
        cluster.submit(runningJob("torn", 4));
        eventually(() -> assertThat(boundPodUids("torn")).hasSize(3));
        List<String> firstThree = boundPodUids("torn");
        String holder = release.leader("scheduler");
        var schedulers = new ArrayList<>(release.pods("scheduler"));
        Pod leader = schedulers.stream()
                .filter(pod -> holder.startsWith(name(pod) + "_"))
                .findFirst()
                .orElseThrow();
        schedulers.remove(leader);

        // If the container were only killed, the kubelet would restart it and it would lead again. So the pod is
        // deleted first, while the process is frozen and cannot release its lease on SIGTERM.
        String container = container(leader).getContainerID().replace("containerd://", "");
        node.signal(container, "SIGSTOP");
        cluster.client.resource(leader).delete();
        node.signal(container, "SIGKILL");
        assertThat(boundPodUids("torn")).isEqualTo(firstThree);
        refusal.delete();

        cluster.awaitPhase("torn", "Running");
        assertThat(boundPodUids("torn")).hasSize(4).containsAll(firstThree);
        assertThat(release.leader("scheduler")).startsWith(name(schedulers.getFirst()) + "_");
    }

    @Test
    @Order(5)
    void withNoWebhookOrdinaryPodsStartAndSoDoesTheWebhook() {
        release.scale("admission", 0);
        eventually(() ->
                assertThat(release.pods("admission")).map(RealCluster::name).isEmpty());
        assertThatThrownBy(() -> cluster.submit(waitingJob("unreviewed", 1)))
                .isInstanceOf(KubernetesClientException.class)
                .hasMessageContaining("failed calling webhook");

        cluster.runOrdinaryPod("without-webhook");

        release.scale("admission", 3);
        release.awaitSettled();
        eventually(() ->
                assertThatCode(() -> cluster.submit(waitingJob("reviewed", 1))).doesNotThrowAnyException());
        eventually(() -> assertThat(cluster.podsOf("reviewed")).hasSize(1));
    }

    @Test
    @Order(6)
    void twentyJobsOfAHundredPodsAtOnceTimeNothingOut() throws Exception {
        long podsBefore = cluster.countPods();
        List<String> failedCallsBefore = failedWebhookCalls();
        List<String> services = runningContainerIds(release.pods());
        List<Callable<Object>> burst = IntStream.range(0, 20)
                .<Callable<Object>>mapToObj(index -> () -> cluster.submit(waitingJob("burst-" + index, 100)))
                .toList();

        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Object> submission : threads.invokeAll(burst)) {
                submission.get();
            }
        }

        eventually(() -> assertThat(cluster.countPods() - podsBefore)
                .as("the burst's pods")
                .isEqualTo(2000));
        // The outage in the previous step left failed calls, which proves that this is the right metric.
        assertThat(failedWebhookCalls()).isNotEmpty().isEqualTo(failedCallsBefore);
        assertThat(runningContainerIds(release.pods())).isEqualTo(services);
    }

    @Test
    @Order(7)
    void uninstallingLeavesNoWebhookAndKeepsTheCrdsAndTheJobs() {
        List<String> crds =
                cluster.kubectl.run("get", "crds", "--output=name").lines().toList();
        List<String> steady = runningContainerIds(cluster.podsOf("steady"));

        release.uninstall();

        assertThat(cluster.kubectl.run(
                        "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=name"))
                .doesNotContain("merapi");
        eventually(() -> assertThat(release.pods()).map(RealCluster::name).isEmpty());
        cluster.runOrdinaryPod("after-uninstall");
        assertThat(cluster.kubectl.run("get", "crds", "--output=name").lines())
                .anyMatch(crd -> crd.endsWith("/jobs.batch.volcano.sh"))
                .isEqualTo(crds);
        assertThat(cluster.jobs().withName("steady").require().isMarkedForDeletion())
                .isFalse();
        assertThat(runningContainerIds(cluster.podsOf("steady"))).hasSize(2).isEqualTo(steady);
    }

    private List<String> boundPodUids(String job) {
        return cluster.podsOf(job).stream()
                .filter(pod -> pod.getSpec().getNodeName() != null)
                .map(RealCluster::uid)
                .toList();
    }

    /** The API server's own count of the calls that timed out or could not be made. */
    private List<String> failedWebhookCalls() {
        return cluster.client
                .raw("/metrics")
                .lines()
                .filter(line -> line.startsWith("apiserver_admission_webhook_rejection_count")
                        && line.contains("calling_webhook_error"))
                .toList();
    }

    /** The ids of the pods' containers, which must be running. A restart or a replacement changes them. */
    private static List<String> runningContainerIds(List<Pod> pods) {
        assertThat(pods)
                .allSatisfy(pod -> assertThat(container(pod).getState().getRunning())
                        .as(name(pod) + " is running")
                        .isNotNull());
        return pods.stream()
                .map(pod -> name(pod) + " " + container(pod).getContainerID())
                .toList();
    }

    private static ContainerStatus container(Pod pod) {
        return pod.getStatus().getContainerStatuses().getFirst();
    }

    private static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }
}
