package io.merapi.controller.core.job.plugins;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static io.merapi.controller.core.fixture.TerseManifests.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.controller.core.fixture.JobFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What the job plugins (env, svc, ssh, pytorch and the others) add to a job's pods, and the objects that they create.
 */
class JobPluginsTest {
    private static final String WITH_INIT = "template: {spec: {initContainers: [{name: 'i'}]}}";

    private static JsonNode container(JobFixture job, String pod) {
        return job.pods().get(pod).at("/spec/containers/0");
    }

    private static Map<String, String> env(JsonNode container) {
        var env = new LinkedHashMap<String, String>();
        container
                .path("env")
                .forEach(entry -> env.put(
                        entry.get("name").asText(),
                        entry.path("value")
                                .asText(entry.at("/valueFrom/configMapKeyRef/name")
                                        .asText())));
        return env;
    }

    private static List<String> command(JsonNode container) {
        return container.get("command").valueStream().map(JsonNode::asText).toList();
    }

    @Test
    void envAddsTheIndexAfterTheUsersOwnAndLeavesTheTemplateAlone() {
        JobFixture job = job(
                        "plugins: {env: []}",
                        task(
                                "w",
                                2,
                                "template: {spec: {initContainers: [{name: 'i', env: [{name: 'OWN', value: 'x'}]}]}}"))
                .runUntilIdle();

        assertThat(job.pods().get("j-w-1").at("/spec/initContainers/0/env").findValuesAsText("value"))
                .containsExactly("x", "1", "1");
        assertThat(env(container(job, "j-w-0"))).isEqualTo(Map.of("VC_TASK_INDEX", "0", "VK_TASK_INDEX", "0"));
    }

    @Test
    void svcNamesEveryPod() {
        JobFixture job = job(
                        "plugins: {svc: []}",
                        task("my-ps", 2, WITH_INIT),
                        task("w", 3, "template: {spec: {hostname: 'one', subdomain: 'sub'}}"))
                .runUntilIdle();
        String selector = "{'volcano.sh/job-name': 'j', 'volcano.sh/job-namespace': 'ns'}";

        assertThat(job.dependents().get("ConfigMap j-svc").get("data")).isEqualTo(json("""
                {'my_ps.host': 'j-my-ps-0.j\\nj-my-ps-1.j', VC_MY_PS_HOSTS: 'j-my-ps-0.j,j-my-ps-1.j', VC_MY_PS_NUM: '2',
                 'w.host': 'one.sub', VC_W_HOSTS: 'one.sub', VC_W_NUM: '1'}"""));
        assertThat(job.dependents().get("Service j").get("spec"))
                .isEqualTo(json("{clusterIP: 'None', publishNotReadyAddresses: false, selector: " + selector + "}"));
        assertThat(job.dependents().get("NetworkPolicy j").get("spec"))
                .isEqualTo(json(
                        "{podSelector: {matchLabels: %s}, policyTypes: ['Ingress'], ingress: [{from: [{podSelector: {matchLabels: %1$s}}]}]}"
                                .formatted(selector)));
        JsonNode spec = job.pods().get("j-my-ps-1").get("spec");
        assertThat(spec.get("hostname").asText() + "." + spec.get("subdomain").asText())
                .isEqualTo("j-my-ps-1.j");
        assertThat(env(spec.at("/initContainers/0")))
                .containsOnlyKeys("VC_MY_PS_HOSTS", "VC_MY_PS_NUM", "VC_W_HOSTS", "VC_W_NUM")
                .containsValue("j-svc");
        assertThat(spec.at("/containers/0/volumeMounts"))
                .containsExactly(json("{name: 'j-svc', mountPath: '/etc/volcano'}"));
    }

    @Test
    void aWrongArgumentDoesNotCostTheOthers() {
        JobFixture job = job(
                        "plugins: {svc: ['--bogus', '-disable-network-policy', '--publish-not-ready-addresses=T']}",
                        task("w", 1))
                .runUntilIdle();

        assertThat(job.dependents()).containsOnlyKeys("ConfigMap j-svc", "Service j");
        assertThat(job.dependents()
                        .get("Service j")
                        .at("/spec/publishNotReadyAddresses")
                        .booleanValue())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"/root/.ssh, 384", "/home/u/.ssh, 420"})
    void sshMountsTheKeysAndAConfig(String path, int mode) {
        JobFixture job = job(
                        "plugins: {ssh: ['--ssh-key-file-path', '%s', '--ssh-port=2022', '--ssh-private-key=a=b', '--ssh-public-key=pub']}"
                                .formatted(path),
                        task("w", 1, WITH_INIT))
                .runUntilIdle();

        assertThat(job.dependents().get("Secret j-ssh").get("stringData")).isEqualTo(json("""
                {id_rsa: 'a=b', 'id_rsa.pub': 'pub', authorized_keys: 'pub',
                 config: 'StrictHostKeyChecking no\\nUserKnownHostsFile /dev/null\\nHost j-w-0\\n  HostName j-w-0.j\\n  Port 2022\\n'}"""));
        JsonNode spec = job.pods().get("j-w-0").get("spec");
        assertThat(spec.at("/volumes/0/secret/defaultMode").asInt()).isEqualTo(mode);
        assertThat(spec.at("/volumes/0/secret/items").findValuesAsText("path"))
                .containsExactly(".ssh/id_rsa", ".ssh/id_rsa.pub", ".ssh/authorized_keys", ".ssh/config");
        assertThat(spec.at("/initContainers/0/volumeMounts"))
                .containsExactly(json("{name: 'j-ssh', mountPath: '%s', subPath: '.ssh'}".formatted(path)));
    }

    @Test
    void pytorchRanksMastersAndThenWorkersAndHcclrankFollows() {
        JobFixture job = job(
                        "plugins: {hcclrank: ['--master=x', '--worker=y'], pytorch: []}",
                        task("master", 2),
                        task("worker", 2),
                        task("other", 1))
                .runUntilIdle();

        assertThat(env(container(job, "j-worker-1")))
                .containsAllEntriesOf(
                        Map.of("MASTER_ADDR", "j-master-0.j", "MASTER_PORT", "23456", "WORLD_SIZE", "4", "RANK", "3"));
        assertThat(env(container(job, "j-master-1"))).containsEntry("RANK", "1");
        assertThat(env(container(job, "j-other-0"))).containsKey("WORLD_SIZE").doesNotContainKey("RANK");
        assertThat(container(job, "j-other-0").get("ports"))
                .containsExactly(json("{name: 'pytorchjob-port', containerPort: 23456}"));
        assertThat(job.pods().values())
                .extracting(pod ->
                        pod.at("/metadata/annotations").path("hccl/rankIndex").asText())
                .containsExactly("0", "1", "", "2", "3");
        assertThat(job.status().controlledResources())
                .containsKeys("plugin-pytorch", "plugin-svc")
                .doesNotContainKey("plugin-hcclrank");
    }

    @Test
    void pytorchDoesNothingWithoutItsMaster() {
        assertThat(env(container(
                        job("plugins: {pytorch: []}", task("worker", 1)).runUntilIdle(), "j-worker-0")))
                .containsOnlyKeys("VC_WORKER_HOSTS", "VC_WORKER_NUM");
    }

    @Test
    void tensorflowDescribesTheCluster() {
        JobFixture job = job(
                        "plugins: {tensorflow: ['--port=5000', '--chief=boss']}",
                        task("boss", 1),
                        task("worker", 2),
                        task("board", 1))
                .runUntilIdle();
        String cluster =
                "{\"cluster\":{\"worker\":[\"j-worker-0.j:5000\",\"j-worker-1.j:5000\"],\"chief\":[\"j-boss-0.j:5000\"]},";

        assertThat(env(container(job, "j-boss-0")))
                .containsEntry("TF_CONFIG", cluster + "\"task\":{\"type\":\"chief\",\"index\":0}}");
        assertThat(env(container(job, "j-board-0")))
                .containsEntry("TF_CONFIG", cluster + "\"task\":{\"type\":\"board\",\"index\":0}}");
        assertThat(env(container(
                        job("plugins: {tensorflow: []}", task("worker", 1)).runUntilIdle(), "j-worker-0")))
                .doesNotContainKey("TF_CONFIG");
    }

    @Test
    void mpiGivesTheMasterTheHostsOfItsWorkers() {
        JobFixture job = job(
                        "plugins: {mpi: []}",
                        task("master", 1, WITH_INIT),
                        task(
                                "worker",
                                2,
                                "template: {spec: {containers: [{name: 'c', ports: [{containerPort: 22}]}]}}"))
                .runUntilIdle();

        assertThat(env(job.pods().get("j-master-0").at("/spec/initContainers/0")))
                .containsEntry("MPI_HOST", "j-worker-0.j,j-worker-1.j");
        assertThat(container(job, "j-master-0").get("ports"))
                .containsExactly(json("{name: 'mpijob-port', containerPort: 22}"));
        assertThat(container(job, "j-worker-0").get("ports")).containsExactly(json("{containerPort: 22}"));
        assertThat(job.dependents()).containsKeys("Secret j-ssh", "Service j");
    }

    @Test
    void rayStartsItsHeadAndWorkers() {
        JobFixture job = job(
                        "plugins: {ray: ['--workerContainer=c']}",
                        task(
                                "head",
                                1,
                                "template: {spec: {containers: [{name: 'head', ports: [{name: 'dashboard', containerPort: 6379}]}]}}"),
                        task("worker", 1))
                .runUntilIdle();

        assertThat(command(container(job, "j-head-0")))
                .containsExactly(
                        "sh",
                        "-c",
                        "ray start --head --block --dashboard-host=0.0.0.0 --port=6379 --dashboard-port=8265 --ray-client-server-port=10001");
        assertThat(command(container(job, "j-worker-0")))
                .containsExactly("sh", "-c", "ray start --block --address=j-head-0.j:6379");
        assertThat(container(job, "j-head-0").get("ports").findValuesAsText("name"))
                .containsExactly("dashboard", "client-server");
        JsonNode service = job.dependents().get("Service j-head-svc").get("spec");
        assertThat(service.get("ports").findValuesAsText("targetPort")).containsExactly("6379", "8265", "10001");
        assertThat(service.get("selector").get(Keys.TASK_SPEC).asText()).isEqualTo("head");
    }

    /** Runs the container's command as the kubelet would, with a stand-in for one program that prints its arguments. */
    private static String run(JsonNode container, Path bin, String program, int programExit, int expectedExit)
            throws Exception {
        assertThat(Files.writeString(bin.resolve(program), "#!/bin/sh\nprintf '<%s>' \"$@\"\nexit " + programExit)
                        .toFile()
                        .setExecutable(true))
                .isTrue();
        var builder = new ProcessBuilder(command(container).stream()
                        .map(word -> word.replace("$$", "$"))
                        .toList())
                .redirectErrorStream(true);
        builder.environment().merge("PATH", bin.toString(), (path, first) -> first + ":" + path);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(expectedExit);
        return output;
    }

    @Test
    void aHostNameStaysTextInEveryCommand(@TempDir Path bin) throws Exception {
        String host = "a; echo `echo b` $(HOME) $HOME \\\"c";
        JobFixture job = job(
                        "plugins: {ray: ['--head=master', '--workerContainer=c'], pytorch: ['--wait-master-enabled']}",
                        task("master", 1, "template: {spec: {hostname: '" + host + "'}}"),
                        task("worker", 1))
                .runUntilIdle();
        String text = host.replace("\\", "");

        assertThat(run(container(job, "j-worker-0"), bin, "ray", 0, 0))
                .isEqualTo("<start><--block><--address=" + text + ".j:6379>");
        assertThat(run(job.pods().get("j-worker-0").at("/spec/initContainers/0"), bin, "nc", 0, 0))
                .endsWith("<" + text + ".j><23456>");
    }

    @Test
    void theWaitForTheMasterGivesUp(@TempDir Path bin) throws Exception {
        JobFixture job = job(
                        "plugins: {pytorch: ['--wait-master-enabled=true', '--wait-master-timeout=0']}",
                        task("master", 1),
                        task("worker", 1, WITH_INIT))
                .runUntilIdle();
        JsonNode waiter = job.pods().get("j-worker-0").at("/spec/initContainers/1");

        assertThat(waiter.get("name").asText()).isEqualTo("wait-for-master");
        assertThat(run(waiter, bin, "nc", 1, 1)).contains("j-master-0.j:23456 did not answer within 0 s");
        assertThat(job.pods().get("j-master-0").get("spec").has("initContainers"))
                .isFalse();
    }
}
