package io.merapi.scheduler.devices;

import static io.merapi.scheduler.devices.DeviceCluster.ANY_GPU;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA_DRIVER;
import static io.merapi.scheduler.devices.DeviceCluster.GPU;
import static io.merapi.scheduler.devices.DeviceCluster.NVIDIA;
import static io.merapi.scheduler.devices.DeviceCluster.exactly;
import static io.merapi.scheduler.devices.DeviceCluster.firstAvailable;
import static io.merapi.scheduler.devices.DeviceCluster.podsFrom;
import static io.merapi.scheduler.devices.DeviceCluster.podsSharing;
import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random jobs with claims, under preemption, reclaim and restarts. {@link DeviceInvariants} checks at each write that no
 * device is given twice and that no queue exceeds its capability. {@code -Dseeds=N} runs N scenarios.
 */
class DevicePropertyTest {
    private static final List<String> QUEUES = List.of("a", "b", "c");
    private static final List<String> TEMPLATES =
            List.of("gpu1", "gpu1", "gpu2", "gpu3", "fpga1", "fpga2", "all", "either");
    private static final int NODES = 3;

    /** The jobs whose pods each ask for a number of devices of one class, and that template's name. */
    private final Map<String, String> exactJobs = new HashMap<>();

    private final Map<String, Integer> devicesByNodeAndDriver = new HashMap<>();
    private DeviceCluster dra;
    private SchedulerFixture cluster;
    private Random random;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 40));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void devicesAreCountedExactlyAndNoneIdlesThatAWaitingJobCouldUse(int seed) {
        random = new Random(seed);
        dra = new DeviceCluster(
                seed % 2 == 0 ? SchedulerConfigs.WITH_PREEMPTION : SchedulerConfigs.WITH_CAPACITY_PLUGIN);
        cluster = dra.cluster;
        createCluster();
        cluster.delayResourceClaimController(Duration.ofMillis(random.nextInt(3) * 700L));

        List<Effect> effects = new ArrayList<>();
        for (int step = 0; step < 10; step++) {
            act("j" + step);
            effects.addAll(cluster.effectsOf(() -> cluster.advanceSeconds(20)));
            assertNoEvictionWasInVain(effects);
            effects.clear();
            assertStatusIsTrue();
        }

        // No job has waited long enough for a reservation, which would keep devices idle.
        assertThat(exactJobs.keySet()).filteredOn(this::couldStart).isEmpty();
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(60))).noneMatch(Effect.Evict.class::isInstance);
        cluster.jobNames().forEach(cluster::deleteJob);
        cluster.advanceSeconds(20);
        assertThat(cluster.objects(ResourceClaim.class))
                .noneMatch(claim -> claim.status().has("allocation"));
        assertStatusIsTrue();
    }

    private void createCluster() {
        for (int index = 0; index < NODES; index++) {
            cluster.add(node("n" + index, 64));
            for (String driver : List.of(NVIDIA, FPGA_DRIVER)) {
                int devices = random.nextInt(5);
                devicesByNodeAndDriver.put("n" + index + driver, devices);
                dra.slice("n" + index, driver, devices, "");
            }
        }
        dra.template("all", exactly("gpu", "'allocationMode': 'All'"));
        dra.template("either", firstAvailable("fpga", "gpu"));
        for (String name : QUEUES) {
            QueueWrapper queue = queue(name).weight(1 + random.nextInt(3));
            for (String resource : List.of(GPU, FPGA)) {
                queue.deserved(resource, random.nextInt(3));
                if (random.nextInt(3) == 0) {
                    queue.capability(resource, 2 + random.nextInt(4));
                }
            }
            cluster.add(queue);
            dra.claim(name, exactly("gpu", "'count': " + (1 + random.nextInt(2))));
        }
    }

    private void act(String name) {
        List<String> jobs = cluster.jobNames();
        if (!jobs.isEmpty() && random.nextInt(5) == 0) {
            String gone = jobs.get(random.nextInt(jobs.size()));
            cluster.deleteJob(gone);
            exactJobs.remove(gone);
        }
        if (random.nextInt(4) == 0) {
            cluster.restartScheduler();
        }
        String queue = QUEUES.get(random.nextInt(QUEUES.size()));
        int replicas = 1 + random.nextInt(3);
        String template = random.nextInt(5) == 0 ? null : TEMPLATES.get(random.nextInt(TEMPLATES.size()));
        TaskWrapper task = template == null ? podsSharing(queue, replicas) : podsFrom(template, replicas);
        cluster.add(job(name, task.minAvailable(1 + random.nextInt(replicas)))
                .inQueue(queue)
                .priority(random.nextInt(3) == 0 ? "high" : null)
                .owner(random.nextBoolean() ? PodOwner.CONTROLLER : PodOwner.CREATES_PODS_AT_ONCE));
        if (template != null && Character.isDigit(template.charAt(template.length() - 1))) {
            exactJobs.put(name, template);
        }
    }

    private static void assertNoEvictionWasInVain(List<Effect> effects) {
        for (int position = 0; position < effects.size(); position++) {
            if (effects.get(position) instanceof Effect.Evict evict) {
                String preemptor = evict.message().replaceAll(".* podgroup/(\\w+).*", "ns/$1");
                assertThat(effects.subList(position, effects.size()))
                        .as("what follows: %s", evict)
                        .anyMatch(effect -> effect instanceof Effect.Bind bind
                                && bind.gang().equals(preemptor));
            }
        }
    }

    private void assertStatusIsTrue() {
        for (String queue : QUEUES) {
            long gpus = dra.invariants.usedBy(queue, GPU);
            assertThat(List.of(dra.allocated(queue, GPU), dra.allocated(queue, ANY_GPU), dra.allocated(queue, FPGA)))
                    .as("the status of queue %s", queue)
                    .containsExactly(gpus, 1_000 * gpus, dra.invariants.usedBy(queue, FPGA));
        }
    }

    /** Whether the job could have its minimum, or one more pod if it has that, in the devices that are free. */
    private boolean couldStart(String name) {
        JobWrapper job = cluster.job(name);
        String template = exactJobs.get(name);
        boolean gpus = template.startsWith("gpu");
        String driver = gpus ? NVIDIA : FPGA_DRIVER;
        String resource = gpus ? GPU : FPGA;
        long each = Long.parseLong(template.substring(template.length() - 1));
        long wanted = Math.max(1, job.minMember - dra.running(name));
        long room = IntStream.range(0, NODES)
                .mapToLong(node -> (devicesByNodeAndDriver.get("n" + node + driver)
                                - dra.invariants.allocatedOn("n" + node, driver))
                        / each)
                .sum();
        long headroom = cluster.queue(job.queue).capability.getOrDefault(resource, 1_000L)
                - dra.invariants.usedBy(job.queue, resource);
        return dra.running(name) < job.tasks.getFirst().replicas && room >= wanted && headroom >= wanted * each;
    }
}
