package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.AMD;
import static io.merapi.scheduler.fixture.MixedGpuCluster.INTEL;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random jobs of several tasks that must keep to one vendor, with evictions, lost pods, delayed watches and restarts. */
class OneGpuVendorPropertyTest {
    private static final List<String> RESOURCE_OF_KIND = List.of(NVIDIA, AMD, INTEL, AMD, NVIDIA);

    private final SchedulerFixture cluster = new SchedulerFixture().configure(SchedulerConfigs.WITH_PREEMPTION);
    private final List<NodeWrapper> nodes = new ArrayList<>();
    private final List<JobWrapper> jobs = new ArrayList<>();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 60));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noJobRunsOnTwoVendorsOrWaitsBesideOneThatCouldTakeIt(int seed) {
        var random = new Random(seed);
        cluster.delayWatches(random).add(queue("q0"), queue("q1"));
        for (int kind = 0; kind < RESOURCE_OF_KIND.size(); kind++) {
            String resource = RESOURCE_OF_KIND.get(kind);
            cluster.gpuKind(
                    "k" + kind,
                    "{'resourceName': '%s', 'memory': '%dGi', 'nodeSelector': {'kind': '%d'}}"
                            .formatted(resource, 8 << kind, kind));
            nodes.add(node("n" + kind, 64).with(resource, 1 + random.nextInt(3)).label("kind", Integer.toString(kind)));
            cluster.add(nodes.getLast());
        }
        for (int step = 0; step < 14; step++) {
            submit("j" + step, random);
            cluster.advanceSeconds(random.nextInt(3));
            JobWrapper some = jobs.get(random.nextInt(jobs.size()));
            switch (random.nextInt(6)) {
                case 0, 1 -> {
                    jobs.remove(some);
                    cluster.deleteJob(some.name);
                }
                case 2 -> cluster.runningPods(some.name).stream().limit(1).forEach(cluster::delete);
                case 3 -> cluster.restartScheduler();
                default -> cluster.advanceSeconds(1);
            }
            jobs.forEach(this::assertOneVendor);
        }
        cluster.advanceSeconds(600);
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
        for (JobWrapper job : jobs) {
            assertOneVendor(job);
            assertThat(cluster.runningPods(job.name).isEmpty()
                            && Stream.of(NVIDIA, AMD, INTEL).anyMatch(resource -> fitsOnOneNode(job, resource)))
                    .as("%s waits beside free GPUs: %s", job.name, job.message())
                    .isFalse();
        }
    }

    private void submit(String name, Random random) {
        TaskWrapper[] tasks = IntStream.range(0, 2 + random.nextInt(2))
                .mapToObj(task -> task("t" + task, task == 0 ? 1 : 1 + random.nextInt(2))
                        .minAvailable(1)
                        .anyGpu(0))
                .toArray(TaskWrapper[]::new);
        jobs.add(job(name, tasks)
                .inQueue("q" + random.nextInt(2))
                .priority(random.nextInt(4) == 0 ? "high" : null)
                .annotated(Keys.MIX_GPU_VENDORS, "false")
                .annotated(Keys.MIX_GPU_KINDS, Boolean.toString(random.nextBoolean())));
        cluster.add(random.nextInt(4) == 0 ? jobs.getLast().minAvailable(1) : jobs.getLast());
    }

    private void assertOneVendor(JobWrapper job) {
        assertThat(cluster.runningPods(job.name).stream()
                        .map(PodWrapper::gpuKind)
                        .map(kind -> RESOURCE_OF_KIND.get(Integer.parseInt(kind.substring(1))))
                        .distinct())
                .as("the GPUs of %s", job.name)
                .hasSizeLessThan(2);
    }

    private boolean fitsOnOneNode(JobWrapper job, String resource) {
        return nodes.stream().anyMatch(node -> cluster.invariants().freeOn(node, resource) >= job.minMember);
    }
}
