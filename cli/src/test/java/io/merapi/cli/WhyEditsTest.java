package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The edits of a waiting job that why suggests, and those that it must not. The snapshots are redacted. */
class WhyEditsTest {
    private static String why(String name, String cluster) {
        CliRun run = GpuSnapshots.run(cluster, "why", name, "--snapshot=-", "--search-for=5m");
        assertThat(run.err()).isEmpty();
        return run.out();
    }

    @Test
    void independentPodsAreOfferedASmallerMinimum() {
        assertThat(why("j", node("one", 3) + job("j", 4, "", "plugins: {env: []},")))
                .contains("fits with minAvailable 3, if its pods can work without the rest");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            plugins: {pytorch: [--master=w]},                    |
            plugins: {svc: []},                                  |
            policies: [{event: PodEvicted, action: RestartJob}], |
            | env: [{name: WORLD_SIZE, value: '4'}],
            | args: [--nnodes=4],
            | command: [sh, -c, "cd /src\\nsrun train"],
            | envFrom: [{configMapRef: {name: settings}}],
            """)
    void aJobWithAFixedWorldSizeIsNot(String spec, String container) {
        String job = job("j", 4, "", spec == null ? "" : spec)
                .replace("image: c,", "image: c, " + (container == null ? "" : container));

        assertThat(why("j", node("one", 3) + job))
                .contains("fits with 1 more node")
                .doesNotContain("minAvailable");
    }

    @Test
    void aJobMaySayThatItsWorldSizeIsFixed() {
        assertThat(why("j", node("one", 3) + job("j", 4, "annotations: {merapi.io/fixed-world-size: 'true'},", "")))
                .contains("fits with 1 more node")
                .doesNotContain("minAvailable");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a: b                                          | a      | true
            a: b                                          | RANK   | false
            batch.kubernetes.io/job-completion-index: '0' | a      | false
            training.kubeflow.org/job-name: train         | a      | false
            """)
    void aGroupIsJudgedByItsPods(String label, String variable, boolean offered) {
        String group =
                "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}\n";
        String pod = """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: NAME, labels: {%s}, annotations: {scheduling.k8s.io/group-name: g}},
                 spec: {schedulerName: volcano, containers: [{name: c, image: c, env: [{name: %s}], resources: {requests: {cpu: 1}}}]}}
                """.formatted(label, variable);

        String answer =
                why("podgroup/g", node("one", 1) + group + pod.replace("NAME", "p0") + pod.replace("NAME", "p1"));

        assertThat(answer).contains("fits with 1 more node");
        assertThat(answer.contains("fits with minMember 1")).as(answer).isEqualTo(offered);
    }

    @ParameterizedTest
    @CsvSource({"render, true", "torchrun, false"})
    void fewerGpusAreOfferedOnlyWithoutAFixedWorldSize(String command, boolean offered) {
        String job = job("j", 1, "", "")
                .replace(
                        "resources: {requests: {cpu: 1}}",
                        "command: [%s], resources: {limits: {nvidia.com/gpu: 8}}".formatted(command));

        String answer = why("j", GpuSnapshots.node("one", "", "nvidia.com/gpu: 4") + job);

        assertThat(answer.contains("kubectl merapi resize j -n default nvidia.com/gpu=4\n"))
                .as(answer)
                .isEqualTo(offered);
    }

    @Test
    void anAmountForOneOfSeveralContainersIsNotSaidToBeThePods() {
        String job = job("j", 1, "", "")
                .replace(
                        "resources: {requests: {cpu: 1}}",
                        "resources: {requests: {cpu: 6}}}, {name: side, image: c, resources: {requests: {cpu: 1}}");

        assertThat(why("j", node("one", 4) + job))
                .contains("fits with 3 cpu for container c in each pod of task w", "cpu=3 --container=c\n");
    }

    @Test
    void anotherQueueIsOnePatchAway() {
        String queue =
                "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {capability: {cpu: 1}}}\n";

        assertThat(why("j", node("one", 4) + queue + job("j", 2, "", "queue: small,")))
                .contains("kubectl patch vcjob/j -n default --type=merge -p '{\"spec\":{\"queue\":\"default\"}}'\n");
    }

    @Test
    void aNodeSelectorIsRemovedInPlace() {
        String job = job("j", 1, "", "")
                .replace("restartPolicy: Never,", "restartPolicy: Never, nodeSelector: {disk: ssd},");

        assertThat(why("j", node("one", 4) + job))
                .contains("-p '[{\"op\":\"remove\",\"path\":\"/spec/tasks/0/template/spec/nodeSelector/disk\"}]'\n");
    }
}
