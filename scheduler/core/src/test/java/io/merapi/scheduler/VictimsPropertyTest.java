package io.merapi.scheduler;

import static io.merapi.scheduler.BruteForce.HOST;
import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.topology.HyperNode;
import io.merapi.scheduler.BruteForce.Kind;
import io.merapi.scheduler.BruteForce.Placed;
import io.merapi.scheduler.BruteForce.Rule;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.scenario.Rules;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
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

/** Every victim is needed: with any one of them back, the preemptor does not fit. */
class VictimsPropertyTest {
    private static final List<String> ZONES = List.of("z0", "z1", "z2");

    private final Map<SimPod, Placed> bound = new LinkedHashMap<>();
    private World world = evicting();

    private static World evicting() {
        return new World()
                .configure(EVICTING)
                .set(new Change.PriorityClassSet("low", 10, false))
                .set(new Change.PriorityClassSet("middle", 50, false));
    }

    @ParameterizedTest(name = "{1} pods on {0} nodes")
    @CsvSource({"3, 1", "4, 1", "9, 1", "40, 1", "40, 7", "400, 250"})
    void aBystanderIsSparedWhereTheBlockersRoomIsEnough(int nodes, int pods) {
        world.nodes(nodes, 3);
        for (int index = 0; index < nodes; index++) {
            run(job("blocker" + index, pods(1).label("app", "blocker")).priority("middle"), "n" + index);
            run(job("bystander" + index, pods(1)).priority("low"), "n" + index);
        }

        preempt(job("urgent", pods(pods).cpu(2).having(Rules.apart("blocker", HOST))));

        assertThat(world.evicted()).hasSize(pods).allMatch(name -> name.startsWith("blocker"));
        assertThat(world.running("urgent")).hasSize(pods);
    }

    @Test
    void aVictimIsSparedWhoseRoomADearerOneAlsoProvides() {
        IntStream.range(0, 10).forEach(index -> world.add(node("n" + index, 1)));
        world.add(node("wide", 11));
        IntStream.range(0, 10).forEach(index -> run(job("small" + index, pods(1)), "n" + index));
        run(job("large", pods(1).cpu(11)).priority("middle"), "wide");

        preempt(job("urgent", pods(12)));

        assertThat(world.evicted()).hasSize(2).contains("large-w-0");
    }

    @Test
    void anElasticGangLosesOnlyThePodThatIsInTheWay() {
        world.nodes(10, 2);
        run(
                job("elastic", pods(10).min(9).label("app", "blocker")),
                IntStream.range(0, 10).mapToObj(index -> "n" + index).toArray(String[]::new));

        preempt(job("urgent", pods(1).selecting(HOST, "n3").having(Rules.apart("blocker", HOST))));

        assertThat(world.evicted()).containsExactly("elastic-w-3");
    }

    /** {@code -Dseeds=N} runs more. */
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
        world = evicting();
        bound.clear();
        List<SimNode> nodes = IntStream.range(0, random.nextInt(4, 10))
                .mapToObj(index -> node("n" + index, random.nextInt(2, 6)).label("zone", ZONES.get(index % 3)))
                .toList();
        world.add(nodes.toArray(SimNode[]::new));
        ZONES.forEach(this::hyperNode);
        fill(nodes, random);
        long capability = random.nextInt(4) == 0 ? cpuOf(List.copyOf(bound.values())) + random.nextInt(2) : 1_000;
        world.add(queue("default").capability("cpu", capability));
        List<Kind> kinds = IntStream.range(0, random.nextInt(1, 3))
                .mapToObj(index -> BruteForce.kind("t" + index, random))
                .toList();
        if (kinds.size() == 1) {
            kinds.getFirst().task().replicas = random.nextInt(1, 5);
            kinds.getFirst().task().min(kinds.getFirst().task().replicas);
        }
        String together = List.of("", "", "", "zone", HOST).get(random.nextInt(5));
        SimJob preemptor = job("urgent", kinds.stream().map(Kind::task).toArray(SimTask[]::new))
                .annotated(Keys.SINGLE_NODE, Boolean.toString(together.equals(HOST)));

        preempt(
                together.equals("zone")
                        ? preemptor.spec("{'networkTopology': {'mode': 'hard', 'highestTierAllowed': 1}}")
                        : preemptor);

        List<SimPod> evicted = bound.keySet().stream()
                .filter(pod -> world.evicted().contains(pod.name))
                .toList();
        var demand = new Demand(kinds, nodes, together, capability);
        assertThat(evicted.isEmpty() || demand.fitsBeside(allBut(evicted, List.of())))
                .as("seed %d: it fits without %s", seed, world.evicted())
                .isTrue();
        for (List<SimPod> victim : victims(evicted)) {
            assertThat(demand.fitsBeside(allBut(evicted, victim)))
                    .as("seed %d: it fits with %s back, of %s", seed, victim.getFirst().name, world.evicted())
                    .isFalse();
        }
        return !evicted.isEmpty();
    }

    /** {@code together} is the label that all of the pods' nodes must share, or empty. */
    private record Demand(List<Kind> kinds, List<SimNode> nodes, String together, long capability) {
        boolean fitsBeside(List<Placed> others) {
            List<Kind> pods = kinds.stream()
                    .flatMap(kind -> Collections.nCopies(kind.task().replicas, kind).stream())
                    .toList();
            long asked = pods.stream()
                    .mapToLong(pod -> pod.task().request.get("cpu"))
                    .sum();
            return cpuOf(others) + asked <= capability
                    && BruteForce.completes(
                            pods,
                            others,
                            nodes,
                            (next, placed) -> together.isEmpty()
                                    || placed.stream()
                                            .skip(others.size())
                                            .allMatch(own -> own.node()
                                                    .labels
                                                    .get(together)
                                                    .equals(next.node().labels.get(together))),
                            new HashSet<>());
        }
    }

    private static long cpuOf(List<Placed> pods) {
        return pods.stream()
                .mapToLong(pod -> pod.kind().task().request.get("cpu"))
                .sum();
    }

    /** A gang that went whole is one victim, and otherwise each pod is. */
    private static List<List<SimPod>> victims(List<SimPod> evicted) {
        List<List<SimPod>> victims = new ArrayList<>();
        evicted.stream().collect(Collectors.groupingBy(pod -> pod.job)).forEach((job, pods) -> {
            if (pods.size() == job.tasks.getFirst().replicas) {
                victims.add(pods);
            } else {
                pods.forEach(pod -> victims.add(List.of(pod)));
            }
        });
        return victims;
    }

    private List<Placed> allBut(List<SimPod> evicted, List<SimPod> back) {
        return bound.keySet().stream()
                .filter(pod -> !evicted.contains(pod) || back.contains(pod))
                .map(bound::get)
                .toList();
    }

    /** Gangs of one to three pods, some with pods to spare, until the nodes are nearly full. */
    private void fill(List<SimNode> nodes, Random random) {
        for (int index = 0; index < 3 * nodes.size(); index++) {
            SimTask task = task("w", 0).cpu(random.nextInt(4) / 3 + 1).label("app", "a" + random.nextInt(4));
            var kind = new Kind(
                    task,
                    List.of(Rule.PORT, Rule.APART, Rule.NONE, Rule.NONE, Rule.NONE, Rule.NONE)
                            .get(random.nextInt(6)),
                    "a" + random.nextInt(2),
                    HOST);
            List<Placed> gang = new ArrayList<>();
            for (int tries = random.nextInt(1, 4); tries > 0; tries--) {
                SimNode node = nodes.get(random.nextInt(nodes.size()));
                gang.add(new Placed(kind, node));
                if (cpuOf(gang.stream().filter(pod -> pod.node().equals(node)).toList())
                        > world.promises().free(node, "cpu")) {
                    gang.removeLast();
                }
            }
            if (!gang.isEmpty()) {
                task.replicas = gang.size();
                task.min(random.nextInt(1, 2 * gang.size() + 1) > gang.size() ? gang.size() : 1);
                if (kind.rule() == Rule.PORT) {
                    Rules.listening(task);
                } else if (kind.rule() == Rule.APART) {
                    task.having(Rules.apart(kind.app(), HOST));
                }
                run(
                                job("j" + index, task).priority(random.nextBoolean() ? "low" : "middle"),
                                gang.stream().map(pod -> pod.node().name).toArray(String[]::new))
                        .forEach(pod -> bound.put(pod, new Placed(kind, world.node(pod.node))));
            }
        }
    }

    private void hyperNode(String zone) {
        world.set(HyperNodeFacts.of(world.read(
                "{'metadata': {'name': '%s'}, 'spec': {'tier': 1, 'members': [{'type': 'Node', 'selector': {'labelMatch': {'matchLabels': {'zone': '%s'}}}}]}}"
                        .formatted(zone, zone),
                HyperNode.class)));
    }

    /** Its pods are on these nodes already, and nobody replaces them. */
    private List<SimPod> run(SimJob job, String... nodes) {
        world.add(job.owner(Owner.CREATES_NO_PODS));
        List<SimPod> pods = new ArrayList<>();
        for (String node : nodes) {
            SimPod pod = world.createPod(job, job.tasks.getFirst(), pods.size());
            pod.node = node;
            world.end(pod, "Running");
            pods.add(pod);
        }
        return pods;
    }

    private void preempt(SimJob job) {
        world.after(1)
                .add(job.priority("high").owner(Owner.CREATES_PODS_AT_ONCE))
                .after(5);
    }
}
