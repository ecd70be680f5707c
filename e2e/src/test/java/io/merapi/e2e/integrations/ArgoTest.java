package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Argo Workflows: steps that Merapi schedules, and steps that create a Volcano Job. */
@EndToEnd
class ArgoTest {
    private static final String OF_WORKFLOW = "workflows.argoproj.io/workflow=";

    private final Cluster cluster;
    private final IntegrationFixture fixture;

    @TempDir
    private Path folder;

    ArgoTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
        fixture.submit(IntegrationFixture.example("argo/rbac.yaml"));
        fixture.addNode(4);
    }

    private ExternalProcess controller(IntegrationFixture fixture) {
        cluster.create("""
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: workflow-controller-configmap}
                data: {metricsConfig: "{enabled: false}"}
                """);
        return ExternalProcess.startController(
                fixture,
                "workflow-controller",
                Map.of("LEADER_ELECTION_DISABLE", "true", "DEFAULT_REQUEUE_TIME", "1s"),
                "--namespaced",
                "--namespace=" + cluster.namespace(),
                "--executor-image=argoexec");
    }

    @ParameterizedTest
    @EnumSource
    void eachStepHasItsOwnSizeAndQueue(Operator.Mode mode) {
        try (Operator argo = mode.start(fixture, this::controller)) {
            HasMetadata workflow = fixture.submit(IntegrationFixture.example("argo/steps.yaml"));
            argo.scalesPodsTo(1, OperatorPods.of("step=small", workflow).withRequests("1", null));
            argo.scalesPodsTo(
                    1,
                    OperatorPods.of("step=large", workflow)
                            .withRequests("3", null)
                            .withAnnotation(Keys.QUEUE_CHOICE, "team"));

            PodGroup small = fixture.awaitGroupOf("step=small");
            PodGroup large = fixture.awaitGroupOf("step=large");
            assertThat(List.of(small, large))
                    .extracting(group -> group.getSpec().queue() + " "
                            + group.getSpec().minResources().get("cpu"))
                    .containsExactly("default 1", "team 3");
            fixture.awaitRunning(small.getMetadata().getName(), 1);
            fixture.awaitRunning(large.getMetadata().getName(), 1);

            fixture.finish("step=large", 0);
            fixture.submitCompetingJob(3);
            fixture.awaitCompetingJob("Running");
        }
    }

    /** Covers each final phase of a Job. */
    @ParameterizedTest
    @CsvSource({"Completed, success", "Failed, failure", "Terminated, failure", "Aborted, failure"})
    void aResourceStepsConditionsTellSuccessFromFailure(String end, String condition) throws IOException {
        JsonNode step = Json.MAPPER
                .valueToTree(fixture.submit(IntegrationFixture.example("argo/vcjob.yaml")))
                .at("/spec/templates/0/resource");
        Map<String, String> executor = fixture.serviceAccountEnvironment("workflow", folder);
        String job = CommandResult.run(
                        IntegrationFixture.processBuilder(
                                executor, List.of("kubectl", "create", "-f", "-", "-o", "name")),
                        step.path("manifest").asText())
                .orThrow()
                .stdout()
                .strip();
        Supplier<List<String>> met = () -> Stream.of("success", "failure")
                .filter(which -> {
                    String[] term = step.path(which + "Condition").asText().split(" == ", -1);
                    return CommandResult.run(
                                    IntegrationFixture.processBuilder(
                                            executor,
                                            List.of("kubectl", "get", job, "-o", "jsonpath={." + term[0] + "}")),
                                    "")
                            .orThrow()
                            .stdout()
                            .equals(term[1]);
                })
                .toList();

        awaitJob("Running");
        assertThat(met.get()).isEmpty();
        endJob(end);
        assertThat(met.get()).containsExactly(condition);
    }

    @ParameterizedTest
    @CsvSource({"Completed, Succeeded", "Failed, Failed", "Terminated, Failed", "Aborted, Failed"})
    void theRealExecutorAndControllerAgree(String end, String phase) throws IOException {
        try (Operator argo = Operator.Mode.REAL.start(fixture, this::controller)) {
            HasMetadata workflow = fixture.submit(IntegrationFixture.example("argo/vcjob.yaml"));
            cluster.eventually(
                    () -> assertThat(fixture.podsMatching(OF_WORKFLOW + "gang")).hasSize(1));
            Pod pod = fixture.podsMatching(OF_WORKFLOW + "gang").getFirst();
            cluster.bind(pod.getMetadata().getName(), "node-0");

            try (ExternalProcess executor = execute(pod)) {
                awaitJob("Running");
                endJob(end);
                cluster.eventually(() -> cluster.endPod(
                        pod.getMetadata().getName(), executor.process().exitValue()));
            }
            argo.writesStatus(workflow, "jsonpath={.status.phase}=" + phase);
        }
    }

    /** Runs the step's container here, since the pod is simulated. */
    private ExternalProcess execute(Pod pod) throws IOException {
        var environment = new HashMap<>(fixture.serviceAccountEnvironment("workflow", folder));
        Stream.concat(pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream())
                .flatMap(container -> container.getEnv().stream())
                .filter(variable -> variable.getValue() != null)
                .forEach(variable -> environment.put(variable.getName(), variable.getValue()));
        environment.putAll(Map.of(
                "ARGO_POD_NAME",
                pod.getMetadata().getName(),
                "ARGO_POD_UID",
                pod.getMetadata().getUid(),
                "RESOURCE_STATE_CHECK_INTERVAL",
                "200ms"));
        return ExternalProcess.start(
                fixture,
                "argoexec",
                environment,
                List.of(ExternalProcess.suppliedFile("bin/argoexec").toString(), "resource", "create"));
    }

    private void awaitJob(String phase) {
        cluster.eventually(() -> assertThat(cluster.list(Job.class))
                .singleElement()
                .matches(job -> job.getStatus().state().phase().equals(phase), phase));
    }

    private void endJob(String phase) {
        Job job = cluster.list(Job.class).getFirst();
        switch (phase) {
            case "Completed" -> fixture.finish(Keys.JOB_NAME, 0);
            case "Failed" -> fixture.finish(Keys.JOB_NAME, 1);
            default ->
                cluster.create("""
                    apiVersion: bus.volcano.sh/v1alpha1
                    kind: Command
                    metadata: {name: end}
                    action: %s
                    target: %s
                    """.formatted(
                                phase.equals("Aborted") ? "AbortJob" : "TerminateJob",
                                Json.text(OperatorPods.ownerReferences(job).getFirst())));
        }
        awaitJob(phase);
    }
}
