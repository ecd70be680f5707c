package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.cli.manifests.ManifestReader;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The manifests and errors of kubectl create vcjob, as a client-side dry run. */
class CreateVcjobTest {
    private static CliRun create(String... arguments) {
        return CliRun.of(
                "kubectl-create-vcjob",
                new byte[0],
                Stream.concat(Stream.of("j", "--image=i", "--dry-run=client"), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    @Test
    void theCommandStaysAsItWasTypedAlsoInYaml() {
        List<String> words =
                List.of("sh", "-c", "@/etc/hostname", "${sys:user.name}", "y", "1e3", "0x10", "--wait", "null", "é\n");
        String yaml = create(Stream.concat(Stream.of("-o", "yaml", "--"), words.stream())
                        .toArray(String[]::new))
                .out();
        assertThat(ManifestReader.read("out", yaml)
                        .getFirst()
                        .json()
                        .at("/spec/tasks/0/template/spec/containers/0/command"))
                .isEqualTo(Json.MAPPER.valueToTree(words));
    }

    @ParameterizedTest
    @CsvSource({
        "--active-deadline=8h, merapi.io/active-deadline, 8h0m0s",
        "--mix-gpu-vendors, merapi.io/mix-gpu-vendors, true",
        "--mix-gpu-vendors=false, merapi.io/mix-gpu-vendors, false",
        "--share-gpu-cards, merapi.io/share-gpu-cards, true",
        "--share-gpu-cards=false, merapi.io/share-gpu-cards, false"
    })
    void aFlagBecomesTheJobsAnnotation(String flag, String key, String value) throws IOException {
        assertThat(create(flag, "-o=json").json().at("/metadata/annotations"))
                .isEqualTo(Json.object().put(key, value));
    }

    @Test
    void pytorchGetsItsMaster() throws IOException {
        JsonNode spec = create("--replicas=4", "--plugin=pytorch --port=1", "-o=json")
                .json()
                .path("spec");
        assertThat(spec.path("tasks").findValuesAsText("replicas")).containsExactly("1", "3");
        assertThat(spec.at("/plugins/pytorch/0").asText()).isEqualTo("--port=1");
    }

    @ParameterizedTest
    @CsvSource({"--master=boss --worker crew, boss=1 crew=3", "--master=worker, worker=4"})
    void theTasksHaveTheNamesThatPytorchIsGiven(String flags, String tasks) throws IOException {
        assertThat(create("--replicas=4", "--plugin=pytorch " + flags, "-o=json")
                        .json()
                        .at("/spec/tasks"))
                .map(task -> task.path("name").asText() + "=" + task.path("replicas"))
                .containsExactly(tasks.split(" ", -1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"pytorch", "tensorflow", "mpi", "hcclrank", "pytorch --master=worker"})
    void aFrameworkRestartsItsGangWhenARankIsLost(String plugin) throws IOException {
        JsonNode spec = create("--replicas=4", "--plugin=" + plugin, "--max-retry=5", "-o=json")
                .json()
                .path("spec");

        assertThat(spec.path("policies").toString())
                .isEqualTo("[{\"events\":[\"PodFailed\",\"PodEvicted\"],\"action\":\"RestartJob\"}]");
        assertThat(spec.path("maxRetry").asInt()).isEqualTo(5);
    }

    @Test
    void independentPodsGetNoPolicy() throws IOException {
        assertThat(create("--replicas=4", "--plugin=svc", "-o=json").json().findValues("policies"))
                .isEmpty();
    }

    @Test
    void mpiGetsALauncherWithoutGpusThatEndsTheJob() throws IOException {
        JsonNode spec = create("--replicas=4", "--gpus=8", "--plugin=mpi", "-o=json", "--", "mpiexec")
                .json()
                .path("spec");

        assertThat(spec.path("minAvailable").asInt()).isEqualTo(5);
        assertThat(spec.at("/tasks/0").toString())
                .contains("mpiexec", "CompleteJob", "dependsOn")
                .doesNotContain("gpu");
        assertThat(spec.at("/tasks/1").toString()).contains("sshd", "gpu", "\"replicas\":4");
    }

    @Test
    void theLauncherOfMpiDoesNotTakeAWorkersShareOfANode() throws IOException {
        JsonNode job =
                create("--cpu=96", "--memory=512Mi", "--plugin=mpi", "-o=json").json();

        assertThat(job.findValues("requests"))
                .map(requests -> requests.path("cpu").asText() + " "
                        + requests.path("memory").asText())
                .containsExactly("1 512Mi", "96 512Mi");
    }

    @Test
    void flagsThatWouldNotDoWhatTheySeemToGetAWarning() {
        assertThat(create("--max-retry=5").err()).contains("no pod is restarted");
        assertThat(create("--replicas=4", "--min-available=2", "--plugin=pytorch")
                        .err())
                .contains("there are 4");
        assertThat(create("--replicas=4", "--min-available=2", "--plugin=ray", "--max-retry=5")
                        .err())
                .isEmpty();
    }

    @Test
    void rayRestartsOnlyAWorkerThatIsLostButAllWithItsHead() throws IOException {
        JsonNode spec = create("--replicas=3", "--plugin=ray", "-o=json").json().path("spec");

        assertThat(spec.path("tasks"))
                .map(task -> task.at("/template/spec/containers/0/name").asText() + " "
                        + task.at("/policies/0/action").asText())
                .containsExactly("head RestartJob", "worker RestartPod");
        assertThat(create("--plugin=ray", "--", "python").err()).contains("replaces the pods' command");
    }

    @ParameterizedTest
    @CsvSource({
        "--image=, --image is required",
        "--from=cronjob/c, does not go with --image",
        "--max-retry=0, at least 1",
        "--replicas=0, at least 1",
        "--min-available=2, from 0 to --replicas",
        "--memory=512m, give it a unit",
        "--cpu=x, --cpu:",
        "--wait, --dry-run",
        "--replica=2, --replicas",
        "--active-deadline=0s, --active-deadline must be above 0",
        "--running-estimate=soon, soon"
    })
    void aWrongFlagIsNamed(String flag, String words) {
        CliRun run = create(flag);
        assertThat(run.err()).startsWith("error: ").contains(words).doesNotContain("Exception");
        assertThat(run.code()).isEqualTo(1);
    }
}
