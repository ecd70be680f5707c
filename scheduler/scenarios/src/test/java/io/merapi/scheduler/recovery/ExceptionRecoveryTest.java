package io.merapi.scheduler.recovery;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.fixture.InjectedBugs;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodConstraintSpecs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * An exception in a scheduling cycle harms only the gang or object that caused it. The fixture checks throughout that
 * no pod is bound twice and nothing is overbooked.
 */
class ExceptionRecoveryTest {
    private final SchedulerFixture cluster = new SchedulerFixture().configure(WITH_PREEMPTION);

    private static JobWrapper plain(String name, int pods) {
        return job(name, pods(pods)).owner(PodOwner.CREATES_PODS_AT_ONCE);
    }

    private List<String> reportedObjects() {
        return cluster.failures().stream()
                .map(failure ->
                        failure.target() == null ? "" : failure.target().ref().name())
                .distinct()
                .toList();
    }

    static Stream<UnaryOperator<Change>> bugsOfAWaitingGang() {
        return Stream.of(InjectedBugs.onApply("bad"), InjectedBugs.onReconcile("bad"), InjectedBugs.onPlacement("bad"));
    }

    @ParameterizedTest
    @MethodSource("bugsOfAWaitingGang")
    void aGangThatThrowsIsSetAsideAndSaysSoWhileOthersStart(UnaryOperator<Change> bug) {
        cluster.addNodes(1, 4)
                .injectBug(bug)
                .add(plain("a", 1), plain("bad", 2), plain("c", 1))
                .advanceSeconds(1);
        cluster.add(job("later", pods(2))).advanceSeconds(1);

        assertThat(Stream.of("a", "bad", "c", "later")
                        .map(job -> cluster.runningPods(job).size()))
                .containsExactly(1, 0, 1, 2);
        assertThat(reportedObjects()).containsExactly("bad");
        assertThat(cluster.job("bad").condition()).isEqualTo("Unschedulable");
        assertThat(cluster.job("bad").reason()).isEqualTo("SchedulerError");
        assertThat(cluster.job("bad").message())
                .contains(cluster.failures().getFirst().cause().getClass().getSimpleName(), "set aside");
        assertThat(cluster.podsOf("bad"))
                .hasSize(2)
                .allMatch(pod -> pod.reason().equals("SchedulerError"));
    }

    @Test
    void aGangThatThrowsAsItIsReportedKeepsItsCapacityItsPortsAndItsCharge() {
        cluster.addNodes(1, 4).add(queue("q").capability("cpu", 2));
        cluster.add(job("bad", PodConstraintSpecs.withHostPort(pods(1).cpu(2)))
                        .inQueue("q")
                        .owner(PodOwner.CREATES_PODS_AT_ONCE))
                .injectBug(InjectedBugs.onStatusReport("bad"))
                .advanceSeconds(5);
        assertThat(reportedObjects()).containsExactly("bad");

        cluster.add(
                        plain("same-queue", 1).inQueue("q"),
                        plain("too-large", 3),
                        job("same-port", PodConstraintSpecs.withHostPort(pods(1))))
                .advanceSeconds(5);

        assertThat(cluster.queue("q").allocated).containsEntry("cpu", 2000L);
        assertThat(Stream.of("same-queue", "too-large", "same-port")
                        .map(job -> cluster.job(job).reason()))
                .containsExactly("QueueAtCapability", "NotEnoughResources", "PlacementRules");
        cluster.completePods("bad").advanceSeconds(1);
        assertThat(cluster.runningPods("same-queue")).hasSize(1);
    }

    @Test
    void aVictimThatThrowsIsSetAsideAndThePreemptorTakesAnother() {
        cluster.configure(WITH_PREEMPTION + "  - {name: cdp}\n")
                .addNodes(2, 1)
                .injectBug(InjectedBugs.onEviction("bad"));
        cluster.add(plain("bad", 1), plain("sound", 1)).advanceSeconds(1);
        assertThat(cluster.failures()).isEmpty();

        cluster.add(plain("urgent", 1).priority("high")).advanceSeconds(1);

        assertThat(reportedObjects()).containsExactly("bad");
        assertThat(cluster.evictedPods()).containsExactly("sound-w-0");
        assertThat(cluster.runningPods("urgent")).hasSize(1);
        assertThat(cluster.job("bad").phase()).isEqualTo("Running");
    }

    @Test
    void itIsTriedAgainLessAndLessOftenAndWritesNothingMeanwhile() {
        cluster.addNodes(1, 4)
                .injectBug(InjectedBugs.onApply("bad"))
                .add(plain("bad", 2))
                .advanceSeconds(1);

        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(3_600)))
                .hasSizeBetween(4, 8)
                .allMatch(Effect.ReportFailure.class::isInstance);
    }

    @Test
    void itStartsSoonAfterItIsFixed() {
        cluster.addNodes(1, 4)
                .injectBug(InjectedBugs.onReconcile("bad"))
                .add(plain("bad", 2))
                .advanceSeconds(5);

        cluster.injectBug(change -> change)
                .add(cluster.job("bad"))
                .advanceSeconds(1)
                .assertSteadyState();

        assertThat(cluster.runningPods("bad")).hasSize(2);
        assertThat(cluster.job("bad").reason()).isEqualTo("GangPlaced");
    }

    @Test
    void editsCannotMakeTheSchedulerRebuildItsCacheAgainAndAgain() {
        cluster.addNodes(1, 4).injectBug(InjectedBugs.onApply("bad")).add(plain("bad", 1));
        IntStream.range(1, 300)
                .forEach(second ->
                        cluster.add(cluster.job("bad").runningEstimate(second)).advanceSeconds(1));

        assertThat(cluster.failures()).hasSizeBetween(6, 12);
    }

    @Test
    void aDeletedGangIsForgotten() {
        cluster.addNodes(1, 4)
                .injectBug(InjectedBugs.onApply("bad"))
                .add(plain("bad", 1))
                .advanceSeconds(1);

        assertThat(cluster.effectsOf(
                        () -> cluster.deleteJob("bad").assertSteadyState().advanceSeconds(3_600)))
                .isEmpty();
    }

    @Test
    void aNodeThatThrowsIsSetAsideAndNoGang() {
        cluster.injectBug(InjectedBugs.onNode("n0"))
                .addNodes(2, 1)
                .add(plain("a", 1), plain("b", 1))
                .advanceSeconds(1);

        assertThat(reportedObjects()).containsExactly("n0");
        assertThat(cluster.nodesOf("a")).containsExactly("n1");
        cluster.injectBug(change -> change).add(node("n0", 1)).advanceSeconds(2);
        assertThat(cluster.nodesOf("b")).containsExactly("n0");
    }

    @Test
    void aFailureThatARebuiltCacheCuresSetsNothingAside() {
        cluster.addNodes(1, 2).add(plain("a", 1)).advanceSeconds(1);

        var once = new AtomicBoolean(true);
        cluster.injectTransientFailures(() -> once.getAndSet(false))
                .add(plain("b", 1))
                .advanceSeconds(1);

        assertThat(reportedObjects()).containsExactly("");
        assertThat(cluster.runningPods("b")).hasSize(1);
        cluster.assertSteadyState();
    }

    @Test
    void withNoObjectAtFaultItKeepsTheFactsAndGoesOnOnceItCan() {
        cluster.addNodes(1, 2).add(plain("a", 1)).advanceSeconds(1);
        cluster.injectBug(change -> change)
                .submit(new Change.ConfigLoaded(null))
                .advanceSeconds(1);
        cluster.add(plain("b", 1), plain("c", 1)).advanceSeconds(10);
        assertThat(cluster.failures())
                .last()
                .matches(failure -> failure.message().contains("nothing is scheduled"));

        cluster.configure(WITH_PREEMPTION).advanceSeconds(60);

        assertThat(reportedObjects()).containsExactly("");
        assertThat(Stream.of("a", "b", "c").map(job -> cluster.runningPods(job).size()))
                .containsExactly(1, 1, 0);
    }

    /**
     * The watches lag and some binds are refused, so the cache is rebuilt while binds, evictions and status writes are
     * in flight.
     */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void writesInFlightOutliveARebuildOfTheCache(int seed) {
        var random = new Random(seed * 7919L);
        cluster.delayWatches(random)
                .addNodes(3, 3)
                .add(queue("q").capability("cpu", 5))
                .refuseBinds(_ -> random.nextInt(12) == 0)
                .injectBug(InjectedBugs.onPlacement("bad"))
                .injectTransientFailures(() -> random.nextInt(4) == 0);
        for (int step = 0; step < 10; step++) {
            JobWrapper job = job(step == 3 ? "bad" : "j" + step, pods(random.nextInt(1, 4)))
                    .inQueue(random.nextBoolean() ? "q" : "default")
                    .priority(random.nextInt(3) == 0 ? "high" : "")
                    .owner(random.nextBoolean() ? PodOwner.CONTROLLER : PodOwner.CREATES_PODS_AT_ONCE);
            cluster.add(job).advanceSeconds(random.nextInt(3));
        }
        cluster.refuseBinds(_ -> false).injectTransientFailures(() -> false).advanceSeconds(300);

        assertThat(reportedObjects()).contains("").isSubsetOf("", "bad");
        assertThat(cluster.evictions().stream().flatMap(evict -> evict.pods().stream()))
                .doesNotHaveDuplicates();
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
        assertThat(cluster.invariants().checkNoIdleCapacity()).allMatch(idle -> idle.startsWith("bad "));
    }

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 40));
    }
}
