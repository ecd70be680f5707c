package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.BruteForcePlacer.HOSTNAME;
import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.topology.HyperNode;
import io.merapi.scheduler.fixture.BruteForcePlacer;
import io.merapi.scheduler.fixture.BruteForcePlacer.ConstrainedTask;
import io.merapi.scheduler.fixture.BruteForcePlacer.ConstraintType;
import io.merapi.scheduler.fixture.BruteForcePlacer.PlacedPod;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodConstraintSpecs;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The set of victims is minimal: if any one of them stayed, the preemptor would not fit. */
class MinimalVictimsPropertyTest {
    private static final List<String> ZONES = List.of("z0", "z1", "z2");

    private final Map<PodWrapper, PlacedPod> bound = new LinkedHashMap<>();
    private SchedulerFixture cluster = clusterWithPreemption();

    private static SchedulerFixture clusterWithPreemption() {
        return new SchedulerFixture()
                .configure(WITH_PREEMPTION)
                .priorityClass("low", 10)
                .priorityClass("middle", 50);
    }

    @ParameterizedTest(name = "{1} pods on {0} nodes")
    @CsvSource({"3, 1", "4, 1", "9, 1", "40, 1", "40, 7", "400, 250"})
    void aBystanderIsSparedWhereTheBlockersCapacityIsEnough(int nodes, int pods) {
        cluster.addNodes(nodes, 3);
        for (int index = 0; index < nodes; index++) {
            addRunningJob(
                    job("blocker" + index, pods(1).label("app", "blocker")).priority("middle"), "n" + index);
            addRunningJob(job("bystander" + index, pods(1)).priority("low"), "n" + index);
        }

        preempt(job("urgent", pods(pods).cpu(2).withPodSpec(PodConstraintSpecs.podAntiAffinity("blocker", HOSTNAME))));

        assertThat(cluster.evictedPods()).hasSize(pods).allMatch(name -> name.startsWith("blocker"));
        assertThat(cluster.runningPods("urgent")).hasSize(pods);
    }

    @Test
    void aVictimIsSparedWhoseCapacityACostlierOneAlsoProvides() {
        IntStream.range(0, 10).forEach(index -> cluster.add(node("n" + index, 1)));
        cluster.add(node("wide", 11));
        IntStream.range(0, 10).forEach(index -> addRunningJob(job("small" + index, pods(1)), "n" + index));
        addRunningJob(job("large", pods(1).cpu(11)).priority("middle"), "wide");

        preempt(job("urgent", pods(12)));

        assertThat(cluster.evictedPods()).hasSize(2).contains("large-w-0");
    }

    @Test
    void anElasticGangLosesOnlyThePodThatIsInTheWay() {
        cluster.addNodes(10, 2);
        addRunningJob(
                job("elastic", pods(10).minAvailable(9).label("app", "blocker")),
                IntStream.range(0, 10).mapToObj(index -> "n" + index).toArray(String[]::new));

        preempt(job(
                "urgent",
                pods(1).nodeSelector(HOSTNAME, "n3")
                        .withPodSpec(PodConstraintSpecs.podAntiAffinity("blocker", HOSTNAME))));

        assertThat(cluster.evictedPods()).containsExactly("elastic-w-3");
    }

    /** Checks 400 random clusters, or N with {@code -Dseeds=N}. */
    @Test
    void bruteForceFindsNoPlacementWithAnyVictimBack() {
        int seeds = Integer.getInteger("seeds", 400);
        assertThat(IntStream.range(0, seeds)
                        .filter(this::evictsOnlyWhatIsNeeded)
                        .count())
                .as("cases with victims")
                .isGreaterThan(seeds / 3);
    }

    private boolean evictsOnlyWhatIsNeeded(int seed) {
        var random = new Random(seed * 7919L);
        cluster = clusterWithPreemption();
        bound.clear();
        List<NodeWrapper> nodes = IntStream.range(0, random.nextInt(4, 10))
                .mapToObj(index -> node("n" + index, random.nextInt(2, 6)).label("zone", ZONES.get(index % 3)))
                .toList();
        cluster.add(nodes.toArray(NodeWrapper[]::new));
        ZONES.forEach(this::hyperNode);
        fillNodes(nodes, random);
        long capability = random.nextInt(4) == 0 ? cpuOf(List.copyOf(bound.values())) + random.nextInt(2) : 1_000;
        cluster.add(queue("default").capability("cpu", capability));
        List<ConstrainedTask> templates = IntStream.range(0, random.nextInt(1, 3))
                .mapToObj(index -> BruteForcePlacer.randomTask("t" + index, random))
                .toList();
        if (templates.size() == 1) {
            templates.getFirst().task().replicas = random.nextInt(1, 5);
            templates.getFirst().task().minAvailable(templates.getFirst().task().replicas);
        }
        String topologyKey = List.of("", "", "", "zone", HOSTNAME).get(random.nextInt(5));
        JobWrapper preemptor = job(
                        "urgent", templates.stream().map(ConstrainedTask::task).toArray(TaskWrapper[]::new))
                .annotated(Keys.SINGLE_NODE, Boolean.toString(topologyKey.equals(HOSTNAME)));

        preempt(
                topologyKey.equals("zone")
                        ? preemptor.podGroupSpec("{'networkTopology': {'mode': 'hard', 'highestTierAllowed': 1}}")
                        : preemptor);

        List<PodWrapper> evicted = bound.keySet().stream()
                .filter(pod -> cluster.evictedPods().contains(pod.name))
                .toList();
        var request = new PreemptorRequest(templates, nodes, topologyKey, capability);
        assertThat(evicted.isEmpty() || request.fitsBeside(allBut(evicted, List.of())))
                .as("seed %d: it fits without %s", seed, cluster.evictedPods())
                .isTrue();
        for (List<PodWrapper> victim : victims(evicted)) {
            assertThat(request.fitsBeside(allBut(evicted, victim)))
                    .as("seed %d: it fits with %s back, of %s", seed, victim.getFirst().name, cluster.evictedPods())
                    .isFalse();
        }
        return !evicted.isEmpty();
    }

    /**
     * What the preemptor needs. All of its nodes must have one value of the label {@code topologyKey}, unless that is
     * empty.
     */
    private record PreemptorRequest(
            List<ConstrainedTask> templates, List<NodeWrapper> nodes, String topologyKey, long capability) {
        boolean fitsBeside(List<PlacedPod> others) {
            List<ConstrainedTask> pods = templates.stream()
                    .flatMap(template -> Collections.nCopies(template.task().replicas, template).stream())
                    .toList();
            long asked = pods.stream()
                    .mapToLong(pod -> pod.task().requests.get("cpu"))
                    .sum();
            return cpuOf(others) + asked <= capability
                    && BruteForcePlacer.canPlaceAll(
                            pods,
                            others,
                            nodes,
                            (next, placed) -> topologyKey.isEmpty()
                                    || placed.stream()
                                            .skip(others.size())
                                            .allMatch(own -> own.node()
                                                    .labels
                                                    .get(topologyKey)
                                                    .equals(next.node().labels.get(topologyKey))),
                            new HashSet<>());
        }
    }

    private static long cpuOf(List<PlacedPod> pods) {
        return pods.stream()
                .mapToLong(pod -> pod.template().task().requests.get("cpu"))
                .sum();
    }

    /**
     * Groups the evicted pods into victims: a gang that was evicted whole is one victim, and any other pod is its own.
     */
    private static List<List<PodWrapper>> victims(List<PodWrapper> evicted) {
        List<List<PodWrapper>> victims = new ArrayList<>();
        evicted.stream().collect(Collectors.groupingBy(pod -> pod.job)).forEach((job, pods) -> {
            if (pods.size() == job.tasks.getFirst().replicas) {
                victims.add(pods);
            } else {
                pods.forEach(pod -> victims.add(List.of(pod)));
            }
        });
        return victims;
    }

    private List<PlacedPod> allBut(List<PodWrapper> evicted, List<PodWrapper> back) {
        return bound.keySet().stream()
                .filter(pod -> !evicted.contains(pod) || back.contains(pod))
                .map(bound::get)
                .toList();
    }

    /**
     * Adds running gangs of one to three pods, some with pods above their minimum, until the nodes are nearly full.
     */
    private void fillNodes(List<NodeWrapper> nodes, Random random) {
        for (int index = 0; index < 3 * nodes.size(); index++) {
            TaskWrapper task = task("w", 0).cpu(random.nextInt(4) / 3 + 1).label("app", "a" + random.nextInt(4));
            var template = new ConstrainedTask(
                    task,
                    List.of(
                                    ConstraintType.HOST_PORT,
                                    ConstraintType.ANTI_AFFINITY,
                                    ConstraintType.NONE,
                                    ConstraintType.NONE,
                                    ConstraintType.NONE,
                                    ConstraintType.NONE)
                            .get(random.nextInt(6)),
                    "a" + random.nextInt(2),
                    HOSTNAME);
            List<PlacedPod> gang = new ArrayList<>();
            for (int tries = random.nextInt(1, 4); tries > 0; tries--) {
                NodeWrapper node = nodes.get(random.nextInt(nodes.size()));
                gang.add(new PlacedPod(template, node));
                if (cpuOf(gang.stream().filter(pod -> pod.node().equals(node)).toList())
                        > cluster.invariants().freeOn(node, "cpu")) {
                    gang.removeLast();
                }
            }
            if (!gang.isEmpty()) {
                task.replicas = gang.size();
                task.minAvailable(random.nextInt(1, 2 * gang.size() + 1) > gang.size() ? gang.size() : 1);
                if (template.constraint() == ConstraintType.HOST_PORT) {
                    PodConstraintSpecs.withHostPort(task);
                } else if (template.constraint() == ConstraintType.ANTI_AFFINITY) {
                    task.withPodSpec(PodConstraintSpecs.podAntiAffinity(template.selectedApp(), HOSTNAME));
                }
                addRunningJob(
                                job("j" + index, task).priority(random.nextBoolean() ? "low" : "middle"),
                                gang.stream().map(pod -> pod.node().name).toArray(String[]::new))
                        .forEach(pod -> bound.put(pod, new PlacedPod(template, cluster.node(pod.node))));
            }
        }
    }

    private void hyperNode(String zone) {
        cluster.apply(
                HyperNode.class,
                "{'metadata': {'name': '%s'}, 'spec': {'tier': 1, 'members': [{'type': 'Node', 'selector': {'labelMatch': {'matchLabels': {'zone': '%s'}}}}]}}"
                        .formatted(zone, zone));
    }

    /** Adds a job whose pods already run on these nodes, and are not replaced when they are evicted. */
    private List<PodWrapper> addRunningJob(JobWrapper job, String... nodes) {
        cluster.add(job.owner(PodOwner.CREATES_NO_PODS));
        List<PodWrapper> pods = new ArrayList<>();
        for (String node : nodes) {
            PodWrapper pod = cluster.createPod(job, job.tasks.getFirst(), pods.size());
            pod.node = node;
            cluster.setPhase(pod, "Running");
            pods.add(pod);
        }
        return pods;
    }

    private void preempt(JobWrapper job) {
        cluster.advanceSeconds(1)
                .add(job.priority("high").owner(PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(5);
    }
}
