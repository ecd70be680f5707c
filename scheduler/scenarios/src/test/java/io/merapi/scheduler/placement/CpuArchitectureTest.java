package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The annotations that limit a job or a queue to some CPU architectures, or a gang to a single one. */
class CpuArchitectureTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(SchedulerConfigs.WITH_PREEMPTION)
            .add(
                    nodeOf("amd64", "x0"),
                    nodeOf("amd64", "x1"),
                    nodeOf("arm64", "a0"),
                    nodeOf("arm64", "a1"),
                    nodeOf("arm64", "a2"));

    private static NodeWrapper nodeOf(String architecture, String name) {
        return node(name, 1).label("kubernetes.io/arch", architecture);
    }

    private static JobWrapper onOneArchitecture(JobWrapper job) {
        return job.annotated(Keys.SINGLE_ARCHITECTURE, "true");
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void workWaitsRatherThanLandOnAnArchitectureThatItLacks(JobWrapper.PodOwner podOwner) {
        cluster.add(job("j", pods(4).minAvailable(1)).owner(podOwner).annotated(Keys.ARCHITECTURES, "amd64"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("x0", "x1");
    }

    @Test
    void theNearestQueueGivesTheDefaultAndAJobMaySayOtherwise() {
        cluster.add(
                queue("team").annotated(Keys.ARCHITECTURES, "amd64"), queue("q").parent("team"));
        cluster.add(job("usual", pods(3).minAvailable(1)).inQueue("q")).advanceSeconds(1);
        cluster.add(
                        job("arm", pods(1)).inQueue("q").annotated(Keys.ARCHITECTURES, " arm64, riscv64"),
                        job("any", pods(1)).inQueue("q").annotated(Keys.ARCHITECTURES, "*"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("usual")).containsExactlyInAnyOrder("x0", "x1");
        assertThat(cluster.nodesOf("arm")).singleElement().asString().startsWith("a");
        assertThat(cluster.nodesOf("any")).singleElement().asString().startsWith("a");
        assertThat(cluster.add(queue("team")).assertSteadyState().runningPods("usual"))
                .hasSize(3);
    }

    @Test
    void anArchitectureThatNoNodeHasIsTheReason() {
        cluster.add(job("j", pods(1)).annotated(Keys.ARCHITECTURES, "riscv64")).assertSteadyState();

        assertThat(cluster.job("j").message())
                .isEqualTo("no node can take a pod of task \"w\": all nodes are not of the architecture riscv64");
    }

    @Test
    void aGangWaitsForCapacityOnOneArchitecture() {
        cluster.add(
                        job("x", pods(1).nodeSelector("kubernetes.io/arch", "amd64")),
                        job("a", pods(2).nodeSelector("kubernetes.io/arch", "arm64")))
                .advanceSeconds(1);
        cluster.add(onOneArchitecture(job("j", pods(2)))).assertSteadyState();
        assertThat(cluster.job("j").message()).isEqualTo("waiting for room for the whole gang on one architecture");

        assertThat(cluster.completePods("x").assertSteadyState().nodesOf("j")).containsExactlyInAnyOrder("x0", "x1");
    }

    @Test
    void aGangThatNeedsBothSaysThatItCanNeverFit() {
        cluster.add(queue("default").annotated(Keys.SINGLE_ARCHITECTURE, "true"));
        cluster.add(job("j", pods(4)), job("free", pods(4)).annotated(Keys.SINGLE_ARCHITECTURE, "false"))
                .assertSteadyState();

        assertThat(cluster.job("j").reason()).isEqualTo("GangTooLarge");
        assertThat(cluster.job("j").message()).contains("on one architecture");
        assertThat(cluster.runningPods("free")).hasSize(4);
    }

    @Test
    void extraPodsAndReplacementsStayWithTheFirst() {
        cluster.add(onOneArchitecture(job("j", pods(5).minAvailable(2)))).assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("a0", "a1", "a2");

        PodWrapper lost = cluster.runningPods("j").getFirst();
        cluster.deleteNode(lost.node).delete(lost).assertSteadyState();
        assertThat(cluster.nodesOf("j")).hasSize(2).allMatch(node -> node.startsWith("a"));
    }

    @Test
    void onlyWhatFreesCapacityOnOneArchitectureIsEvicted() {
        cluster.add(job("low", pods(5).minAvailable(1)))
                .advanceSeconds(1)
                .add(onOneArchitecture(job("j", pods(3)).priority("high")))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("a0", "a1", "a2");
        assertThat(cluster.evictedPods()).hasSize(3);
    }
}
