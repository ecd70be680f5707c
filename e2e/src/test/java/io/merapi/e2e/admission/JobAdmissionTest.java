package io.merapi.e2e.admission;

import static io.merapi.e2e.admission.YamlManifests.job;
import static io.merapi.e2e.admission.YamlManifests.jobIn;
import static io.merapi.e2e.admission.YamlManifests.queue;
import static io.merapi.e2e.admission.YamlManifests.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.host.CommandResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The defaulting and validation of Jobs, through kubectl and the real API server. */
@EndToEnd
class JobAdmissionTest {
    private final Cluster cluster;

    JobAdmissionTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aPlainJobGetsItsDefaultsAndNoWarning() {
        CommandResult result = cluster.apply(job("j", "", task("null", 2), task("b", 3)));

        assertThat(result.stderr()).isEmpty();
        JobSpec spec = cluster.job("j").getSpec();
        assertThat(spec.schedulerName()).isEqualTo("volcano");
        assertThat(spec.minAvailable()).isEqualTo(5);
        assertThat(spec.tasks()).extracting(Task::name).containsExactly("default0", "b");
        assertThat(spec.tasks()).extracting(Task::minAvailable).containsExactly(2, 3);
    }

    @Test
    void allFaultsComeInOneReply() {
        cluster.create(queue("ml-training", ""));

        CommandResult result = cluster.tryApply(job(
                "j",
                "queue: ml-trainig, minAvailable: 9, plugins: {shh: []}",
                task("work", 2, "containers: [{name: main, imag: busybox, imagePullPolicy: Alway}]")));

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.stderr())
                .contains("spec.queue: queue \"ml-trainig\" does not exist; did you mean \"ml-training\"?")
                .contains("spec.minAvailable: 9 must be from 0 to the total of all tasks' replicas, which is 2")
                .containsPattern("spec.plugins\\[shh]: .* did you mean \"ssh\"")
                .contains("spec.tasks[0].template.spec.containers[0].imag: unknown field; did you mean \"image\"?")
                .contains("spec.tasks[0].template.spec.containers[0].image: Required value")
                .containsPattern("imagePullPolicy: .* did you mean \"Always\"");
    }

    @Test
    void aValueOfTheWrongTypeIsLeftToTheSchema() {
        CommandResult result = cluster.tryApply(job("j").replace("replicas: 2", "replicas: two"));

        assertThat(result.stderr()).contains("spec.tasks[0].replicas", "must be of type integer");
    }

    @Test
    void aJobOverTheLimitIsRefusedThoughItsSumOverflowsAnInt() {
        CommandResult result =
                cluster.tryApply(job("j", "", task("a", Integer.MAX_VALUE), task("b", Integer.MAX_VALUE)));

        assertThat(result.stderr()).contains("4294967294 pods; a job may have at most 100000");
    }

    @Test
    void aGeneratedNameIsValidated() {
        String manifest = job("x".repeat(56)).replace("{name: xxx", "{generateName: xxx");

        assertThat(cluster.kubectlWithInput(manifest, "create", "-f", "-").stderr())
                .contains("would have 68 characters");
    }

    @ParameterizedTest
    @CsvSource({"create, replace", "apply, apply", "apply --server-side, apply --server-side"})
    void theOriginalManifestCanBeSentAgain(String first, String second) {
        String manifest = job(
                "j",
                "plugins: {pytorch: []}",
                task("null", 2, "hostNetwork: true, containers: [" + YamlManifests.CONTAINER + "]"));
        send(first, manifest).orThrow();
        JobSpec stored = cluster.job("j").getSpec();

        // A replace fails with a conflict if the controller writes the status at the same time, so it is retried.
        cluster.eventually(() -> send(second, manifest).orThrow());

        assertThat(cluster.job("j").getSpec()).isEqualTo(stored);
    }

    @ParameterizedTest
    @ValueSource(strings = {"apply", "apply --server-side"})
    void defaultedMinimumsFollowTheManifest(String verb) {
        send(verb, job("j", "", task("work", 4))).orThrow();

        send(verb, job("j", "", task("work", 2))).orThrow();
        assertThat(cluster.job("j").getSpec().minAvailable()).isEqualTo(2);

        send(verb, job("j", "", task("work", 6))).orThrow();
        assertThat(cluster.job("j").getSpec().minAvailable()).isEqualTo(6);
    }

    @Test
    void aPatchOfTheReplicasAloneScalesDown() {
        cluster.create(job("j", "", task("work", 4)));

        scale(1).orThrow();

        assertThat(cluster.job("j").getSpec().minAvailable()).isEqualTo(1);
    }

    @Test
    void aMinimumThatTheUserSetIsNotLoweredForThem() {
        cluster.create(job("j", "minAvailable: 4", task("work", 4)));

        assertThat(scale(1).stderr()).contains("spec.minAvailable: 4 must be from 0 to");
    }

    @Test
    void aChangedTemplateIsRefusedByItsPath() {
        cluster.apply(job("j"));

        assertThat(cluster.tryApply(job("j").replace("busybox", "alpine")).stderr())
                .contains(
                        "spec.tasks[0].template.spec.containers[0].image: cannot change from \"busybox\" to \"alpine\"");
    }

    @Test
    void aNamespaceChoosesTheQueueUnlessTheManifestDoes() {
        String namespace = cluster.namespace() + "-team";
        String manifests = queue("team", "") + """
                ---
                apiVersion: v1
                kind: Namespace
                metadata: {name: %s, annotations: {scheduling.volcano.sh/queue-name: team}}
                """.formatted(namespace) + job("unsaid") + jobIn("said", "default");

        cluster.kubectlWithInput(manifests, "apply", "-n", namespace, "-f", "-").orThrow();
        cluster.kubectlWithInput(manifests, "apply", "-n", namespace, "-f", "-").orThrow();

        assertThat(cluster.kubectl("get", "vcjob", "-n", namespace, "said", "unsaid", "-o", "jsonpath={..spec.queue}")
                        .stdout())
                .isEqualTo("default team");
    }

    private CommandResult scale(int replicas) {
        return cluster.kubectl(
                "patch",
                "vcjob",
                "j",
                "--type=json",
                "-p",
                "[{\"op\": \"replace\", \"path\": \"/spec/tasks/0/replicas\", \"value\": " + replicas + "}]");
    }

    private CommandResult send(String verb, String manifest) {
        return cluster.kubectlWithInput(manifest, (verb + " -f -").split(" ", -1));
    }
}
