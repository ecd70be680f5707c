package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Defects;
import io.merapi.scheduler.scenario.Rules;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An exception harms only the gang or object at fault. The world checks throughout that no pod is bound twice and nothing is overbooked. */
class FailuresTest {
    private final World world = new World().configure(EVICTING);

    private static SimJob plain(String name, int pods) {
        return job(name, pods(pods)).owner(Owner.CREATES_PODS_AT_ONCE);
    }

    private List<String> blamed() {
        return world.failures().stream()
                .map(failure ->
                        failure.target() == null ? "" : failure.target().ref().name())
                .distinct()
                .toList();
    }

    static Stream<UnaryOperator<Change>> defectsOfAWaitingGang() {
        return Stream.of(Defects.onApply("bad"), Defects.onReview("bad"), Defects.onPlacement("bad"));
    }

    @ParameterizedTest
    @MethodSource("defectsOfAWaitingGang")
    void aGangThatThrowsIsSetAsideAndSaysSoWhileOthersStart(UnaryOperator<Change> defect) {
        world.nodes(1, 4)
                .withDefect(defect)
                .add(plain("a", 1), plain("bad", 2), plain("c", 1))
                .after(1);
        world.add(job("later", pods(2))).after(1);

        assertThat(Stream.of("a", "bad", "c", "later")
                        .map(job -> world.running(job).size()))
                .containsExactly(1, 0, 1, 2);
        assertThat(blamed()).containsExactly("bad");
        assertThat(world.job("bad").condition()).isEqualTo("Unschedulable");
        assertThat(world.job("bad").reason()).isEqualTo("SchedulerError");
        assertThat(world.job("bad").message())
                .contains(world.failures().getFirst().cause().getClass().getSimpleName(), "set aside");
        assertThat(world.podsOf("bad")).hasSize(2).allMatch(pod -> pod.reason.equals("SchedulerError"));
    }

    @Test
    void aGangThatThrowsAsItIsReportedKeepsItsRoomItsPortsAndItsCharge() {
        world.nodes(1, 4).add(queue("q").capability("cpu", 2));
        world.add(job("bad", Rules.listening(pods(1).cpu(2))).in("q").owner(Owner.CREATES_PODS_AT_ONCE))
                .withDefect(Defects.onReport("bad"))
                .after(5);
        assertThat(blamed()).containsExactly("bad");

        world.add(plain("same-queue", 1).in("q"), plain("too-large", 3), job("same-port", Rules.listening(pods(1))))
                .after(5);

        assertThat(world.queue("q").allocated).containsEntry("cpu", 2000L);
        assertThat(Stream.of("same-queue", "too-large", "same-port")
                        .map(job -> world.job(job).reason()))
                .containsExactly("QueueAtCapability", "NotEnoughResources", "PlacementRules");
        world.finish("bad").after(1);
        assertThat(world.running("same-queue")).hasSize(1);
    }

    @Test
    void aVictimThatThrowsIsSetAsideAndThePreemptorTakesAnother() {
        world.configure(EVICTING + "  - {name: cdp}\n").nodes(2, 1).withDefect(Defects.onEviction("bad"));
        world.add(plain("bad", 1), plain("sound", 1)).after(1);
        assertThat(world.failures()).isEmpty();

        world.add(plain("urgent", 1).priority("high")).after(1);

        assertThat(blamed()).containsExactly("bad");
        assertThat(world.evicted()).containsExactly("sound-w-0");
        assertThat(world.running("urgent")).hasSize(1);
        assertThat(world.job("bad").phase()).isEqualTo("Running");
    }

    @Test
    void itIsTriedAgainLessAndLessOftenAndWritesNothingMeanwhile() {
        world.nodes(1, 4)
                .withDefect(Defects.onApply("bad"))
                .add(plain("bad", 2))
                .after(1);

        assertThat(world.effectsOf(() -> world.after(3_600)))
                .hasSizeBetween(4, 8)
                .allMatch(Effect.ReportFailure.class::isInstance);
    }

    @Test
    void itStartsSoonAfterItIsMended() {
        world.nodes(1, 4)
                .withDefect(Defects.onReview("bad"))
                .add(plain("bad", 2))
                .after(5);

        world.withDefect(change -> change).add(world.job("bad")).after(1).staysQuiet();

        assertThat(world.running("bad")).hasSize(2);
        assertThat(world.job("bad").reason()).isEqualTo("GangPlaced");
    }

    @Test
    void editsCannotMakeTheSchedulerBuildModelAfterModel() {
        world.nodes(1, 4).withDefect(Defects.onApply("bad")).add(plain("bad", 1));
        IntStream.range(1, 300)
                .forEach(second -> world.add(world.job("bad").estimate(second)).after(1));

        assertThat(world.failures()).hasSizeBetween(6, 12);
    }

    @Test
    void aDeletedGangIsForgotten() {
        world.nodes(1, 4)
                .withDefect(Defects.onApply("bad"))
                .add(plain("bad", 1))
                .after(1);

        assertThat(world.effectsOf(() -> world.deleteJob("bad").staysQuiet().after(3_600)))
                .isEmpty();
    }

    @Test
    void aNodeThatThrowsIsSetAsideAndNoGang() {
        world.withDefect(Defects.ofNode("n0"))
                .nodes(2, 1)
                .add(plain("a", 1), plain("b", 1))
                .after(1);

        assertThat(blamed()).containsExactly("n0");
        assertThat(world.nodesOf("a")).containsExactly("n1");
        world.withDefect(change -> change).add(node("n0", 1)).after(2);
        assertThat(world.nodesOf("b")).containsExactly("n0");
    }

    @Test
    void aFailureThatANewModelCuresSetsNothingAside() {
        world.nodes(1, 2).add(plain("a", 1)).after(1);

        var once = new AtomicBoolean(true);
        world.withGlitches(() -> once.getAndSet(false)).add(plain("b", 1)).after(1);

        assertThat(blamed()).containsExactly("");
        assertThat(world.running("b")).hasSize(1);
        world.staysQuiet();
    }

    @Test
    void withNothingToBlameItKeepsTheFactsAndGoesOnOnceItCan() {
        world.nodes(1, 2).add(plain("a", 1)).after(1);
        world.withDefect(change -> change).set(new Change.Configured(null)).after(1);
        world.add(plain("b", 1), plain("c", 1)).after(10);
        assertThat(world.failures()).last().matches(failure -> failure.message().contains("nothing is scheduled"));

        world.configure(EVICTING).after(60);

        assertThat(blamed()).containsExactly("");
        assertThat(Stream.of("a", "b", "c").map(job -> world.running(job).size()))
                .containsExactly(1, 1, 0);
    }

    /** The watches lag, so new models are built while binds, evictions and admissions are in flight, and some binds are refused. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void writesInFlightOutliveTheModel(int seed) {
        var random = new Random(seed * 7919L);
        world.lag(random)
                .nodes(3, 3)
                .add(queue("q").capability("cpu", 5))
                .refuseBinds(_ -> random.nextInt(12) == 0)
                .withDefect(Defects.onPlacement("bad"))
                .withGlitches(() -> random.nextInt(4) == 0);
        for (int step = 0; step < 10; step++) {
            SimJob job = job(step == 3 ? "bad" : "j" + step, pods(random.nextInt(1, 4)))
                    .in(random.nextBoolean() ? "q" : "default")
                    .priority(random.nextInt(3) == 0 ? "high" : "")
                    .owner(random.nextBoolean() ? Owner.CONTROLLER : Owner.CREATES_PODS_AT_ONCE);
            world.add(job).after(random.nextInt(3));
        }
        world.refuseBinds(_ -> false).withGlitches(() -> false).after(300);

        assertThat(blamed()).contains("").isSubsetOf("", "bad");
        assertThat(world.evictions().stream().flatMap(evict -> evict.pods().stream()))
                .doesNotHaveDuplicates();
        assertThat(world.promises().everyWaitHasAReason()).isEmpty();
        assertThat(world.promises().neverIdle()).allMatch(idle -> idle.startsWith("bad "));
    }

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 40));
    }
}
