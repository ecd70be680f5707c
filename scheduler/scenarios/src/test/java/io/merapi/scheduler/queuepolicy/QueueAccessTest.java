package io.merapi.scheduler.queuepolicy;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class QueueAccessTest {
    private static final String VISION_ONLY = "{'namespaceSelector': {'matchLabels': {'team': 'vision'}}}";
    private static final String LOW_ONLY = "{'priorityClasses': ['low']}";

    private final SchedulerFixture cluster =
            new SchedulerFixture().addNodes(1, 4).add(queue("vision")).priorityClass("low", 1);

    private SchedulerFixture label(String team) {
        return cluster.apply(Namespace.class, "{'metadata': {'name': 'ns', 'labels': {'team': '%s'}}}".formatted(team));
    }

    private void assertWaits(String job, String reason) {
        cluster.advanceSeconds(5);
        assertThat(cluster.runningPods(job)).isEmpty();
        assertThat(cluster.job(job).reason()).isEqualTo(reason);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aGangOfAnyOwnerWaitsUntilItsNamespaceIsSelected(PodOwner owner) {
        label("speech").queuePolicy("vision", VISION_ONLY);
        cluster.add(job("a", pods(2)).inQueue("vision").owner(owner));

        assertWaits("a", "NamespaceNotAllowed");
        assertThat(cluster.job("a").message()).contains("namespace \"ns\" may not use queue \"vision\"");
        cluster.assertSteadyState();

        assertThat(label("vision").advanceSeconds(5).runningPods("a")).hasSize(2);
    }

    @Test
    void aQueueTakesThePolicyOfItsNewParent() {
        label("speech").queuePolicy("vision", VISION_ONLY).add(queue("sub").parent("vision"));
        cluster.add(job("a", pods(1)).inQueue("sub"));
        assertWaits("a", "NamespaceNotAllowed");

        assertThat(cluster.add(queue("sub")).runUntilIdle().runningPods("a")).hasSize(1);

        cluster.add(queue("sub").parent("vision")).add(job("b", pods(1)).inQueue("sub"));
        assertWaits("b", "NamespaceNotAllowed");
    }

    @Test
    void aNamespaceThatTheWatchHasNotShownPassesNoSelector() {
        cluster.queuePolicy(
                        "vision",
                        "{'namespaceSelector': {'matchExpressions': [{'key': 'team', 'operator': 'NotIn', 'values': ['guest']}]}}")
                .runUntilIdle()
                .pauseWatch(Namespace.class);
        label("guest").add(job("a", pods(1)).inQueue("vision"));

        assertWaits("a", "NamespaceNotAllowed");
    }

    @Test
    void aGangLosesItsNodesIfItsNamespaceIsRelabelledBeforeItsPodsExist() {
        label("vision").queuePolicy("vision", VISION_ONLY);
        cluster.add(job("a", pods(4)).inQueue("vision").podCreationPaused()).runUntilIdle();
        assertThat(cluster.job("a").phase()).isEqualTo("Inqueue");

        label("speech").runUntilIdle().resumePodCreation("a");

        assertWaits("a", "NamespaceNotAllowed");
        assertThat(cluster.add(job("b", pods(4))).runUntilIdle().runningPods("b"))
                .hasSize(4);
    }

    @Test
    void aRunFromBeforeThePolicyGoesOnAndReplacesALostPodButDoesNotGrow() {
        var task = pods(2).spec(pod -> pod.withPriorityClassName("high"));
        JobWrapper job = job("a", task).inQueue("vision").priority("high");
        label("speech").add(job).runUntilIdle();
        cluster.queuePolicy("vision", VISION_ONLY).queuePolicy("root", LOW_ONLY).advanceSeconds(60);

        cluster.delete(cluster.podsOf("a").getFirst()).runUntilIdle().createPod(job, task, 2);
        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(2);

        cluster.createPod(job, task, 3);
        assertThat(cluster.advanceSeconds(5)
                        .restartScheduler()
                        .advanceSeconds(5)
                        .runningPods("a"))
                .hasSize(2);
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aRunningGroupThatMovesToARefusedQueueGetsNoPodThereByLosingOne() {
        var task = pods(2);
        JobWrapper job = job("a", task);
        label("speech").queuePolicy("vision", VISION_ONLY).add(job).runUntilIdle();

        cluster.add(job.inQueue("vision")).delete(cluster.podsOf("a").getFirst());
        cluster.runUntilIdle().createPod(job, task, 2);

        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(1);
        assertThat(cluster.queue("vision").allocated).containsEntry("cpu", 0L);
    }

    @Test
    void aRefusedClassOfTheGroupOfATaskOrOfAPodAloneKeepsTheGangWaiting() {
        cluster.queuePolicy("default", LOW_ONLY)
                .add(job("group", pods(1)).priority("high"))
                .add(job("task", pods(1).spec(pod -> pod.withPriorityClassName("high"))))
                .add(job("pod", task("a", 1), task("b", 1).mutatedOnCreate(pod -> pod.withPriorityClassName("high"))))
                .add(job("listed", pods(1)).priority("low"), job("none", pods(1)));

        assertWaits("group", "PriorityClassNotAllowed");
        assertWaits("task", "PriorityClassNotAllowed");
        assertWaits("pod", "PriorityClassNotAllowed");
        assertThat(cluster.runningPods("listed")).hasSize(1);
        assertThat(cluster.runningPods("none")).hasSize(1);
    }

    @Test
    void theDefaultClassIsAllowedFromWhenItBecomesTheDefault() {
        cluster.queuePolicy("default", LOW_ONLY)
                .add(job("a", pods(1).mutatedOnCreate(pod -> pod.withPriorityClassName("high"))));
        assertWaits("a", "PriorityClassNotAllowed");

        cluster.apply(PriorityClass.class, "{'metadata': {'name': 'high'}, 'value': 100, 'globalDefault': true}");

        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(1);
    }

    @Test
    void aRunningGangIsNotProtectedByChangingToARefusedClass() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .queuePolicy("default", LOW_ONLY)
                .add(job("a", pods(4)))
                .runUntilIdle();
        cluster.add(cluster.job("a").priority("high")).advanceSeconds(20).restartScheduler();

        cluster.add(job("b", pods(4)).priority("low")).advanceSeconds(60);

        assertThat(cluster.runningPods("b")).hasSize(4);
    }

    @Test
    void aPolicyThatCannotBeDecodedClosesItsQueueUntilItIsDeleted() {
        cluster.queuePolicy("vision", "{'perUser': {'maxRunningJobs': 'four'}}")
                .add(job("a", pods(1)).inQueue("vision"));

        assertWaits("a", "Invalid");
        assertThat(cluster.job("a").message()).contains("QueuePolicy \"vision\" cannot be read");
        assertThat(cluster.delete(QueuePolicy.class, "vision").runUntilIdle().runningPods("a"))
                .hasSize(1);
    }

    @Test
    void aPodThatNamesItsOwnNodeIsNotChargedToAQueueThatRefusesItsNamespace() {
        label("speech").queuePolicy("vision", VISION_ONLY).advanceSeconds(5);
        var task = pods(1);
        JobWrapper job = job("a", task).inQueue("vision").podCreationPaused();
        var pod = cluster.add(job).createPod(job, task, 0);
        pod.node = "n0";

        assertThat(cluster.update(pod).advanceSeconds(20).queue("vision").allocated)
                .containsEntry("cpu", 0L);
        assertThat(label("vision").advanceSeconds(20).queue("vision").allocated).containsEntry("cpu", 1000L);
    }

    @Test
    void aPodThatNamesItsOwnNodeIsNotChargedToARefusingQueueOnceItsGroupIsGone() {
        label("speech").queuePolicy("vision", VISION_ONLY).advanceSeconds(5);
        var task = pods(1);
        JobWrapper job = job("a", task).inQueue("vision").podCreationPaused();
        var pod = cluster.add(job).createPod(job, task, 0);
        pod.node = "n0";
        cluster.update(pod).advanceSeconds(5);

        cluster.add(job.inQueue("default")).advanceSeconds(5).deletePodGroup("a");

        assertThat(cluster.advanceSeconds(20).queue("vision").allocated).containsEntry("cpu", 0L);
        assertThat(cluster.restartScheduler().advanceSeconds(20).queue("vision").allocated)
                .containsEntry("cpu", 0L);
    }

    @Test
    void aPodThatNamesItsOwnNodeDoesNotLetTheRestOfItsGangStartWithARefusedClass() {
        cluster.queuePolicy("default", LOW_ONLY).advanceSeconds(5);
        var task = pods(3).mutatedOnCreate(pod -> pod.withPriorityClassName("high"));
        JobWrapper job = job("a", task).podCreationPaused();
        var first = cluster.add(job).createPod(job, task, 0);
        first.node = "n0";
        cluster.update(first).runUntilIdle();

        cluster.createPod(job, task, 1);
        cluster.createPod(job, task, 2);

        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(1);
    }

    @Test
    void aRefusedGangGainsNoPodByRaisingItsMinimumAndLosingAPod() {
        var task = pods(2);
        JobWrapper job = job("a", task).inQueue("vision");
        label("speech").add(job).runUntilIdle();
        cluster.queuePolicy("vision", VISION_ONLY).advanceSeconds(5);

        task.replicas = 4;
        cluster.add(job.minAvailable(4));
        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(2);

        cluster.delete(cluster.runningPods("a").getFirst()).runUntilIdle();
        for (int index = 4; index < 7; index++) {
            cluster.createPod(job, task, index);
        }
        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(2);
        assertThat(cluster.restartScheduler().advanceSeconds(5).runningPods("a"))
                .hasSize(2);
    }

    @Test
    void aRefusedElasticGangReplacesOnlyItsMinimum() {
        var task = pods(2);
        JobWrapper job = job("a", task).inQueue("vision");
        label("speech").add(job).runUntilIdle();
        cluster.queuePolicy("vision", VISION_ONLY).advanceSeconds(5);
        for (int index = 2; index < 5; index++) {
            cluster.createPod(job, task, index);
        }

        cluster.runUntilIdle().delete(cluster.runningPods("a").getFirst());

        assertThat(cluster.advanceSeconds(5).runningPods("a")).hasSize(2);
    }
}
