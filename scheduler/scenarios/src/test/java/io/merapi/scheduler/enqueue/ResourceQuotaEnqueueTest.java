package io.merapi.scheduler.enqueue;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Enqueueing under a namespace's ResourceQuota. Pod creation is paused for every job: {@link #runWithJobController}
 * creates one pod of each job in turn, for as long as the quota allows.
 */
class ResourceQuotaEnqueueTest {
    private static final String SPENT = "ResourceQuotaSpent";

    private final SchedulerFixture cluster =
            new SchedulerFixture().add(node("n", 64).with(GPU, 64));
    private String key = "pods";
    private String scopes = "";
    private int hard;
    private int usedByOthers;

    private void quota(int limit) {
        hard = limit;
        updateQuota(used());
    }

    private void updateQuota(int used) {
        cluster.apply(
                ResourceQuota.class,
                "{'metadata': {'namespace': 'ns', 'name': 'team', 'uid': 't'}, 'spec': {%s 'hard': {'%s': %d}}, 'status': {'used': {'%s': %d}}}"
                        .formatted(scopes, key, hard, key, used));
    }

    /** The quota's status.used. Each unfinished pod counts as 1 of the limited resource. */
    private int used() {
        return usedByOthers
                + (int) cluster.jobNames().stream()
                        .flatMap(job -> cluster.podsOf(job).stream())
                        .filter(pod -> !pod.isFinished())
                        .count();
    }

    private void submit(JobWrapper... jobs) {
        Stream.of(jobs).forEach(job -> cluster.add(job.podCreationPaused()));
    }

    private void runWithJobController(int seconds) {
        for (int second = 0; second < seconds; second++) {
            do {
                updateQuota(used());
                cluster.runUntilIdle();
            } while (cluster.jobNames().stream()
                            .filter(job -> reconcileJob(cluster.job(job)))
                            .count()
                    > 0);
            cluster.advanceSeconds(1);
        }
    }

    /** Does what one reconcile of the job controller would, and says whether that changed anything. */
    private boolean reconcileJob(JobWrapper job) {
        if (job.reason().equals(SPENT) && job.owner == JobWrapper.PodOwner.CONTROLLER) {
            List<PodWrapper> unbound = cluster.podsOf(job.name).stream()
                    .filter(pod -> pod.node == null)
                    .toList();
            unbound.forEach(cluster::delete);
            return !unbound.isEmpty();
        }
        if (job.phase().equals("Pending") || used() >= hard) {
            return false;
        }
        TaskWrapper task = job.tasks.getFirst();
        return IntStream.range(0, task.replicas)
                .filter(index -> cluster.pod(job.name + "-" + task.name + "-" + index) == null)
                .boxed()
                .findFirst()
                .map(index -> cluster.createPod(job, task, index))
                .isPresent();
    }

    private void create(String name, int count) {
        JobWrapper job = cluster.job(name);
        IntStream.range(0, count).forEach(index -> cluster.createPod(job, job.tasks.getFirst(), index));
    }

    private List<Integer> podCounts(String... jobs) {
        return Stream.of(jobs).map(job -> cluster.podsOf(job).size()).toList();
    }

    private List<String> phases(String... jobs) {
        return Stream.of(jobs).map(job -> cluster.job(job).phase()).toList();
    }

    private static TaskWrapper limited(TaskWrapper task) {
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
        runWithJobController(1);
        assertThat(cluster.runningPods("a")).hasSize(6);
        assertThat(cluster.podsOf("b")).isEmpty();
        assertThat(cluster.job("b").message())
                .isEqualTo("it needs 6 " + key + ", more than is left of ResourceQuota \"team\"");
        cluster.assertSteadyState().completePods("a");
        runWithJobController(1);
        assertThat(cluster.runningPods("b")).hasSize(6);
    }

    @Test
    void gangsThatFitTogetherStartAtOnce() {
        quota(8);
        submit(job("a", pods(4)), job("b", pods(4)));
        runWithJobController(1);
        assertThat(phases("a", "b")).containsOnly("Running");
    }

    @Test
    void itHoldsWithoutTheEnqueueAction() {
        cluster.configure(SchedulerConfig.BUILT_IN.replace("enqueue, ", ""));
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6).cpu(20)));
        runWithJobController(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
        cluster.completePods("a");
        runWithJobController(1);
        assertThat(cluster.podsOf("b")).hasSize(6);
    }

    @Test
    void aGangThatFitsNoNodeGetsItsPodsForAnAutoscalerOnceThereIsQuota() {
        quota(8);
        submit(job("a", pods(6).cpu(100)), job("b", pods(6).cpu(100)));
        runWithJobController(5);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
        quota(12);
        runWithJobController(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 6);
    }

    @Test
    void aKeyThatKubernetesDoesNotEnforceHoldsNothingBack() {
        key = GPU;
        quota(0);
        assertThat(cluster.add(job("a", pods(2).with(GPU, 1))).runUntilIdle().runningPods("a"))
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
        cluster.runUntilIdle();
        assertThat(phases("marked", "plain")).containsExactly(marked, plain);
    }

    @Test
    void podsCountBeforeTheQuotasStatusShowsThem() {
        usedByOthers = 2;
        quota(13);
        submit(job("a", pods(6)), job("b", pods(6)));
        cluster.runUntilIdle();
        create("a", 6);
        cluster.advanceSeconds(1);
        assertThat(phases("a", "b")).containsExactly("Running", "Pending");
    }

    @Test
    void extraPodsNeverRaceWithAnotherGangsMinimum() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(8).minAvailable(2)));
        runWithJobController(1);
        assertThat(List.of(
                        cluster.runningPods("a").size(),
                        cluster.runningPods("b").size()))
                .containsExactly(6, 2);
    }

    @Test
    void aGangIsNotEnqueuedToQuotaThatExtraPodsAreAboutToTake() {
        quota(8);
        submit(job("a", pods(6).minAvailable(2)), job("b", pods(6)));
        runWithJobController(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
    }

    @Test
    void aGangThatRestartsKeepsItsQuota() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6)));
        runWithJobController(30);
        cluster.podsOf("a").forEach(cluster::delete);
        runWithJobController(1);
        assertThat(podCounts("a", "b")).containsExactly(6, 0);
    }

    @Test
    void gangsThatALaterQuotaSplitsGiveTheirPodsBackAndOneRuns() {
        submit(job("a", pods(6)), job("b", pods(6)));
        cluster.runUntilIdle();
        create("a", 3);
        create("b", 5);
        quota(8);
        runWithJobController(12);
        assertThat(podCounts("a", "b")).containsExactlyInAnyOrder(6, 0);
        String loser = cluster.podsOf("a").isEmpty() ? "a" : "b";
        assertThat(cluster.job(loser).message()).contains("ResourceQuota \"team\"", "gives back its unbound pods");
        cluster.assertSteadyState().completePods(loser.equals("a") ? "b" : "a");
        runWithJobController(1);
        assertThat(cluster.runningPods(loser)).hasSize(6);
    }

    @Test
    void whatTheApiServerAddsToPodsIsLearntFromThem() {
        key = "requests.memory";
        quota(8);
        TaskWrapper injected = pods(6).mutatedOnCreate(spec -> spec.withOverhead(Map.of("memory", new Quantity("1"))));
        cluster.add(cluster.node("n").with("memory", 1));
        submit(job("a", injected), job("b", injected));
        runWithJobController(12);
        assertThat(List.of(
                        cluster.runningPods("a").size(),
                        cluster.runningPods("b").size()))
                .containsExactlyInAnyOrder(6, 0);
    }

    @Test
    void aGangWhosePodsNeverComeKeepsTheQuotaForAMinute() {
        quota(8);
        submit(job("a", pods(6)), job("b", pods(6)));
        assertThat(cluster.advanceSeconds(59).job("b").phase()).isEqualTo("Pending");
        assertThat(cluster.advanceSeconds(2).job("b").phase()).isEqualTo("Inqueue");
    }

    @Test
    void aGangOfAnotherOwnerShowsTheReasonAndAVcjobMakesWayForIt() {
        submit(job("theirs", pods(6)).owner(JobWrapper.PodOwner.CREATES_NO_PODS), job("ours", pods(6)));
        cluster.runUntilIdle();
        create("theirs", 4);
        create("ours", 4);
        quota(8);
        assertThat(cluster.advanceSeconds(11).job("theirs").reason()).isEqualTo(SPENT);
        runWithJobController(2);
        assertThat(cluster.runningPods("theirs")).hasSize(6);
    }

    @Test
    void aJobLargerThanTheQuotaRunsIfItsMinimumCanDoWithoutTheLargePods() {
        key = "cpu";
        quota(3);
        submit(job("a", task("large", 2).cpu(4), task("small", 2)).minAvailable(2));
        assertThat(cluster.runUntilIdle().job("a").phase()).isEqualTo("Inqueue");
    }

    @Test
    void aFifoQueueKeepsItsOrderButPassesOverAGangThatCouldNeverFit() {
        cluster.add(cluster.queue("default").fifo());
        quota(8);
        submit(job("a", pods(9)), job("b", pods(6)), job("c", pods(6)), job("d", pods(1)));
        runWithJobController(1);
        assertThat(podCounts("a", "b", "c", "d")).containsExactly(0, 6, 0, 0);
    }

    @Test
    void anEnqueuedGangDoesNotWaitBehindOneThatNeedsItsQuota() {
        cluster.add(job("hog", pods(1).cpu(64))).runUntilIdle();
        quota(8);
        submit(job("low", pods(6)));
        runWithJobController(1);
        cluster.add(cluster.queue("default").fifo());
        submit(job("urgent", pods(6)).priority("high"));
        runWithJobController(1);
        cluster.completePods("hog");
        runWithJobController(1);
        assertThat(cluster.runningPods("low")).hasSize(6);
    }

    @Test
    void aStreamOfSmallJobsDoesNotStarveAGang() {
        quota(4);
        submit(job("first", pods(1)).runsFor(200));
        runWithJobController(1);
        submit(job("large", pods(4)));
        for (int small = 0; small < 10; small++) {
            submit(job("small-" + small, pods(1)).runsFor(200));
            runWithJobController(1);
            cluster.advanceSeconds(99);
        }
        runWithJobController(1);
        assertThat(cluster.runningPods("large")).hasSize(4);
    }

    @Test
    void noQuotaIsKeptForAGangThatAnOlderJobIsInTheWayOf() {
        quota(4);
        submit(job("first", pods(1)));
        runWithJobController(1);
        submit(job("large", pods(4)));
        cluster.advanceSeconds(1200);
        submit(job("small", pods(1)));
        runWithJobController(1);
        assertThat(cluster.runningPods("small")).hasSize(1);
    }

    @Test
    void aBacklogIsNotRewrittenEachTimeThatQuotaComesAndGoes() {
        cluster.add(job("hog", pods(1).cpu(64))).runUntilIdle();
        quota(8);
        IntStream.range(0, 60).forEach(index -> submit(job("j" + index, pods(2).cpu(20))));
        cluster.runUntilIdle();

        List<Effect> effects = cluster.effectsOf(() -> IntStream.range(0, 25).forEach(step -> {
            updateQuota(step % 2 == 0 ? 8 : 1);
            // A change to a node requeues every waiting gang.
            cluster.add(cluster.node("n").label("step", "s" + step)).advanceSeconds(2);
        }));

        assertThat(effects)
                .filteredOn(Effect.UpdatePodGroupStatus.class::isInstance)
                .isEmpty();
        assertThat(cluster.advanceSeconds(15).job("j59").reason()).isEqualTo(SPENT);
    }

    /**
     * If quota were also kept for a gang that only waits because of what is kept for another, the two would take it
     * from each other for ever.
     */
    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void quotaIsKeptOnlyForAGangThatIsShortOfIt() {
        quota(4);
        cluster.add(queue("tiny").capability("cpu", 1));
        submit(job("never", pods(2)).inQueue("tiny"), job("first", pods(1)));
        runWithJobController(1);
        submit(job("large", pods(4)));
        runWithJobController(1);
        submit(job("newer", pods(1)));
        runWithJobController(1);
        cluster.completePods("first");
        runWithJobController(1);

        cluster.advanceSeconds(1200).assertSteadyState();

        assertThat(cluster.job("never").message()).contains("some is kept");
    }
}
