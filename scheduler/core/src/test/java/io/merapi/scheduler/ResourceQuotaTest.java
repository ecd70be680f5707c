package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jobs are paused: {@link #pass} creates their pods, one of each job in turn, for as long as the quota has room. */
class ResourceQuotaTest {
    private static final String SPENT = "ResourceQuotaSpent";

    private final World world = new World().add(node("n", 64).with(GPU, 64));
    private String key = "pods";
    private String scopes = "";
    private int hard;
    private int usedByOthers;

    private void quota(int limit) {
        hard = limit;
        publish(used());
    }

    private void publish(int used) {
        world.set(QuotaFacts.of(world.read(
                "{'metadata': {'namespace': 'ns', 'name': 'team', 'uid': 't'}, 'spec': {%s 'hard': {'%s': %d}}, 'status': {'used': {'%s': %d}}}"
                        .formatted(scopes, key, hard, key, used),
                ResourceQuota.class)));
    }

    /** Each pod counts for one under the key. */
    private int used() {
        return usedByOthers
                + (int) world.jobNames().stream()
                        .flatMap(job -> world.podsOf(job).stream())
                        .filter(pod -> !pod.isFinished())
                        .count();
    }

    private void submit(SimJob... jobs) {
        Stream.of(jobs).forEach(job -> world.add(job.paused()));
    }

    private void pass(int seconds) {
        for (int second = 0; second < seconds; second++) {
            do {
                publish(used());
                world.settle();
            } while (world.jobNames().stream()
                            .filter(job -> act(world.job(job)))
                            .count()
                    > 0);
            world.after(1);
        }
    }

    /** One step of the job controller. */
    private boolean act(SimJob job) {
        if (job.reason().equals(SPENT) && job.owner == SimJob.Owner.CONTROLLER) {
            List<SimPod> unbound = world.podsOf(job.name).stream()
                    .filter(pod -> pod.node == null)
                    .toList();
            unbound.forEach(world::delete);
            return !unbound.isEmpty();
        }
        if (job.phase().equals("Pending") || used() >= hard) {
            return false;
        }
        SimTask task = job.tasks.getFirst();
        return IntStream.range(0, task.replicas)
                .filter(index -> world.pod(job.name + "-" + task.name + "-" + index) == null)
                .boxed()
                .findFirst()
                .map(index -> world.createPod(job, task, index))
                .isPresent();
    }

    private void create(String name, int count) {
        SimJob job = world.job(name);
        IntStream.range(0, count).forEach(index -> world.createPod(job, job.tasks.getFirst(), index));
    }

    private List<Integer> podCounts(String... jobs) {
        return Stream.of(jobs).map(job -> world.podsOf(job).size()).toList();
    }

    private List<String> phases(String... jobs) {
        return Stream.of(jobs).map(job -> world.job(job).phase()).toList();
    }

    private static SimTask limited(SimTask task) {
        return task.spec(spec -> spec.editFirstContainer()
                .editResources()
                .addToLimits("cpu", new Quantity("1"))
                .endResources()
                .endContainer());
    }

    @ParameterizedTest
    @CsvSource({"pods", "count/pods", "cpu", "requests.cpu", "limits.cpu", "requests." + GPU})
    void ofTwoGangsThatDoNotFitTogetherOneRunsAndThenTheOther(String limitedKey) {
        key = limitedKey;
        quota(8);
        submit(job("a", limited(pods(6).with(GPU, 1))), job("b", limited(pods(6).with(GPU, 1))));
        pass(1);
        assertThat(world.running("a")).hasSize(6);
        assertThat(world.podsOf("b")).isEmpty();
        assertThat(world.job("b").message())
                .isEqualTo("it needs 6 " + key + ", more than is left of ResourceQuota \"team\"");
        world.staysQuiet().finish("a");
        pass(1);
        assertThat(world.running("b")).hasSize(6);
    }

    @Test
    void gangsThatFitTogetherStartAtOnce() {
        quota(8);
        submit(job("a", pods(4)), job("b", pods(4)));
        pass(1);
        assertThat(phases("a", "b")).containsOnly("Running");
    }

    @Test
    void itHoldsWithoutTheEnqueueAction() {
        world.configure(SchedulerConfig.BUILT_IN.replace("enqueue, ", ""));
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6).cpu(20)));
        pass(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
        world.finish("a");
        pass(1);
        assertThat(world.podsOf("b")).hasSize(6);
    }

    @Test
    void aGangThatFitsNoNodeGetsItsPodsForAnAutoscalerOnceThereIsQuota() {
        quota(8);
        submit(job("a", pods(6).cpu(100)), job("b", pods(6).cpu(100)));
        pass(5);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
        quota(12);
        pass(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 6);
    }

    @Test
    void aKeyThatKubernetesDoesNotEnforceHoldsNothingBack() {
        key = GPU;
        quota(0);
        assertThat(world.add(job("a", pods(2).with(GPU, 1))).settle().running("a"))
                .hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'scopes': ['Terminating'] | Pending | Inqueue
            'scopes': ['NotTerminating'] | Inqueue | Pending
            'scopes': ['NotBestEffort'] | Pending | Pending
            'scopes': ['BestEffort'] | Inqueue | Inqueue
            'scopes': ['PriorityClass'] | Pending | Inqueue
            'scopeSelector': {'matchExpressions': [{'scopeName': 'PriorityClass', 'operator': 'In', 'values': ['high']}]} | Pending | Inqueue
            'scopeSelector': {'matchExpressions': [{'scopeName': 'PriorityClass', 'operator': 'NotIn', 'values': ['high']}]} | Inqueue | Pending
            'scopeSelector': {'matchExpressions': [{'scopeName': 'PriorityClass', 'operator': 'DoesNotExist'}]} | Inqueue | Pending
            """)
    void aScopedQuotaCountsOnlyThePodsInItsScopes(String selector, String marked, String plain) {
        scopes = selector + ",";
        quota(1);
        submit(
                job(
                        "marked",
                        pods(2).spec(spec -> spec.withActiveDeadlineSeconds(60L).withPriorityClassName("high"))),
                job("plain", pods(2)));
        world.settle();
        assertThat(phases("marked", "plain")).containsExactly(marked, plain);
    }

    @Test
    void podsCountBeforeTheQuotasStatusShowsThem() {
        usedByOthers = 2;
        quota(13);
        submit(job("a", pods(6)), job("b", pods(6)));
        world.settle();
        create("a", 6);
        world.after(1);
        assertThat(phases("a", "b")).containsExactly("Running", "Pending");
    }

    @Test
    void extraPodsNeverRaceWithAnotherGangsMinimum() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(8).min(2)));
        pass(1);
        assertThat(List.of(world.running("a").size(), world.running("b").size()))
                .containsExactly(6, 2);
    }

    @Test
    void aGangIsNotAdmittedToQuotaThatExtraPodsAreAboutToTake() {
        quota(8);
        submit(job("a", pods(6).min(2)), job("b", pods(6)));
        pass(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
    }

    @Test
    void aGangThatRestartsKeepsItsQuota() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6)));
        pass(30);
        world.podsOf("a").forEach(world::delete);
        pass(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
    }

    @Test
    void gangsThatALaterQuotaSplitsGiveTheirPodsBackAndOneRuns() {
        submit(job("a", pods(6)), job("b", pods(6)));
        world.settle();
        create("a", 3);
        create("b", 5);
        quota(8);
        pass(12);
        assertThat(podCounts("a", "b")).containsExactlyInAnyOrder(6, 0);
        String loser = world.podsOf("a").isEmpty() ? "a" : "b";
        assertThat(world.job(loser).message()).contains("ResourceQuota \"team\"", "gives back its unbound pods");
        world.staysQuiet().finish(loser.equals("a") ? "b" : "a");
        pass(1);
        assertThat(world.running(loser)).hasSize(6);
    }

    @Test
    void whatTheApiServerAddsToPodsIsLearntFromThem() {
        key = "requests.memory";
        quota(8);
        SimTask injected = pods(6).injected(spec -> spec.withOverhead(Map.of("memory", new Quantity("1"))));
        world.add(world.node("n").with("memory", 1));
        submit(job("a", injected), job("b", injected));
        pass(12);
        assertThat(List.of(world.running("a").size(), world.running("b").size()))
                .containsExactlyInAnyOrder(6, 0);
    }

    @Test
    void aGangWhosePodsNeverComeKeepsTheQuotaForAMinute() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6)));
        assertThat(world.after(59).job("b").phase()).isEqualTo("Pending");
        assertThat(world.after(2).job("b").phase()).isEqualTo("Inqueue");
    }

    @Test
    void aGangOfAnotherOwnerIsToldAndAVcjobMakesWayForIt() {
        submit(job("theirs", pods(6)).owner(SimJob.Owner.CREATES_NO_PODS), job("ours", pods(6)));
        world.settle();
        create("theirs", 4);
        create("ours", 4);
        quota(8);
        assertThat(world.after(11).job("theirs").reason()).isEqualTo(SPENT);
        pass(2);
        assertThat(world.running("theirs")).hasSize(6);
    }

    @Test
    void aJobLargerThanTheQuotaRunsIfItsMinimumCanDoWithoutTheLargePods() {
        key = "cpu";
        quota(3);
        submit(job("a", task("large", 2).cpu(4), task("small", 2)).min(2));
        assertThat(world.settle().job("a").phase()).isEqualTo("Inqueue");
    }

    @Test
    void aFifoQueueKeepsItsOrderButPassesOverAGangThatCouldNeverFit() {
        world.add(world.queue("default").fifo());
        quota(8);
        submit(job("a", pods(9)), job("b", pods(6)), job("c", pods(6)), job("d", pods(1)));
        pass(1);
        assertThat(podCounts("a", "b", "c", "d")).containsExactly(0, 6, 0, 0);
    }

    @Test
    void anAdmittedGangDoesNotWaitBehindOneThatNeedsItsQuota() {
        world.add(job("hog", pods(1).cpu(64))).settle();
        quota(8);
        submit(job("low", pods(6)));
        pass(1);
        world.add(world.queue("default").fifo());
        submit(job("urgent", pods(6)).priority("high"));
        pass(1);
        world.finish("hog");
        pass(1);
        assertThat(world.running("low")).hasSize(6);
    }

    @Test
    void aStreamOfSmallJobsDoesNotStarveAGang() {
        quota(4);
        submit(job("first", pods(1)).runsFor(200));
        pass(1);
        submit(job("large", pods(4)));
        for (int small = 0; small < 10; small++) {
            submit(job("small-" + small, pods(1)).runsFor(200));
            pass(1);
            world.after(99);
        }
        pass(1);
        assertThat(world.running("large")).hasSize(4);
    }

    @Test
    void noQuotaIsKeptForAGangThatAnOlderJobIsInTheWayOf() {
        quota(4);
        submit(job("first", pods(1)));
        pass(1);
        submit(job("large", pods(4)));
        world.after(1200);
        submit(job("small", pods(1)));
        pass(1);
        assertThat(world.running("small")).hasSize(1);
    }

    @Test
    void aBacklogIsNotRewrittenEachTimeThatQuotaComesAndGoes() {
        world.add(job("hog", pods(1).cpu(64))).settle();
        quota(8);
        IntStream.range(0, 60).forEach(index -> submit(job("j" + index, pods(2).cpu(20))));
        world.settle();

        List<Effect> effects = world.effectsOf(() -> IntStream.range(0, 25).forEach(step -> {
            publish(step % 2 == 0 ? 8 : 1);
            // A change of a node has every waiting gang judged again.
            world.add(world.node("n").label("step", "s" + step)).after(2);
        }));

        assertThat(effects).filteredOn(Effect.ReportGroup.class::isInstance).isEmpty();
        assertThat(world.after(15).job("j59").reason()).isEqualTo(SPENT);
    }

    /** If it were kept for the gang that only waits for what is kept, the two would take it from each other for ever. */
    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void quotaIsKeptOnlyForAGangThatIsShortOfIt() {
        quota(4);
        world.add(queue("tiny").capability("cpu", 1));
        submit(job("never", pods(2)).in("tiny"), job("first", pods(1)));
        pass(1);
        submit(job("large", pods(4)));
        pass(1);
        submit(job("newer", pods(1)));
        pass(1);
        world.finish("first");
        pass(1);

        world.after(1200).staysQuiet();

        assertThat(world.job("never").message()).contains("some is kept");
    }
}
