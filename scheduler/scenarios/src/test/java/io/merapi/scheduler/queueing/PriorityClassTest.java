package io.merapi.scheduler.queueing;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The priority that a gang gets from its PriorityClass, under a ResourceQuota on that class and while the class
 * changes.
 */
class PriorityClassTest {
    private static final Map<String, Integer> VALUES = Map.of("low", 1, "middle", 50, "high", 100);
    private static final String OF_HIGH = "'operator': 'In', 'values': ['high']";

    private final SchedulerFixture cluster = new SchedulerFixture()
            .priorityClass("low", 1)
            .priorityClass("middle", 50)
            .addNodes(1, 2);

    /** As the API server does, it gives each pod the value of its class. */
    private static TaskWrapper podsOf(String priorityClass, int count) {
        return pods(count)
                .spec(spec -> spec.withPriorityClassName(priorityClass))
                .mutatedOnCreate(spec -> spec.withPriority(VALUES.get(priorityClass)));
    }

    private void quota(String selector, String hard) {
        cluster.apply(
                ResourceQuota.class,
                "{'metadata': {'namespace': 'ns', 'name': 'team', 'uid': 't'}, 'spec': {'hard': {%s}, 'scopeSelector': {'matchExpressions': [{'scopeName': 'PriorityClass', %s}]}}}"
                        .formatted(hard, selector));
    }

    /** Returns the name of the job that gets the node, when both wait and the node becomes free. */
    private String winner(JobWrapper one, JobWrapper other) {
        cluster.add(job("filler", pods(2))).runUntilIdle().add(one, other).advanceSeconds(5);
        cluster.completePods("filler").runUntilIdle();
        return cluster.runningPods(one.name).isEmpty() ? other.name : one.name;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'operator': 'In', 'values': ['high'] | 'pods': 0 | honest
            'operator': 'In', 'values': ['high'] | 'pods': 1 | honest
            'operator': 'In', 'values': ['high'] | 'pods': 2 | claims
            'operator': 'In', 'values': ['high'] | 'requests.cpu': 1 | honest
            'operator': 'In', 'values': ['high'] | 'limits.cpu': 0 | honest
            'operator': 'In', 'values': ['other'] | 'pods': 0 | claims
            'operator': 'NotIn', 'values': ['low', 'middle', ''] | 'pods': 0 | honest
            """)
    void aQuotaBindsTheClassOfAGang(String selector, String hard, String winner) {
        quota(selector, hard);
        assertThat(winner(
                        job("claims", podsOf("low", 2)).priority("high"),
                        job("honest", podsOf("middle", 2)).priority("middle")))
                .isEqualTo(winner);
    }

    @Test
    void aQuotaOnAllClassesBindsAGangWhosePodsHaveNone() {
        quota("'operator': 'Exists'", "'pods': 0");
        assertThat(winner(job("a", pods(2)), job("claims", pods(2)).priority("high")))
                .isEqualTo("a");
    }

    @Test
    void theGangGetsAWarningAndThenItsClassWhenTheQuotaGoes() {
        quota(OF_HIGH, "'pods': 0");
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf("middle", 2)).priority("middle"))
                .runUntilIdle();
        String cause =
                "it has the priority of its pods, 1, because ResourceQuota \"team\" has no room for them in its priority class \"high\"";
        List<Effect> effects = cluster.effectsOf(() ->
                cluster.add(job("claims", podsOf("low", 2)).priority("high")).advanceSeconds(30));
        assertThat(effects)
                .filteredOn(Effect.RecordPodGroupWarning.class::isInstance)
                .containsExactly(new Effect.RecordPodGroupWarning(
                        new ObjectRef("ns", "claims", "claims"), "PriorityClassOverQuota", cause));
        assertThat(cluster.job("claims").message()).endsWith(cause);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.delete(ResourceQuota.class, "team").runUntilIdle();
        assertThat(cluster.runningPods("claims")).hasSize(2);
    }

    @Test
    void neitherATaskPriorityNorAFalseDescriptionOfThePodsHelps() {
        quota(OF_HIGH, "'pods': 0");
        TaskWrapper task = podsOf("high", 2)
                .annotated(Keys.TASK_PRIORITY, "1000")
                .mutatedOnCreate(spec -> spec.withPriorityClassName("low").withPriority(1));
        JobWrapper claims = job("claims", task).priority("high").podCreationPaused();
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf("middle", 2)).priority("middle"))
                .runUntilIdle()
                .add(claims);
        cluster.createPod(claims, task, 0);
        cluster.createPod(claims, task, 1);
        assertThat(cluster.advanceSeconds(30).evictedPods()).isEmpty();
    }

    @Test
    void gangsShareAQuotaOfAFewPodsOldestFirst() {
        quota(OF_HIGH, "'pods': 1");
        cluster.configure(WITH_PREEMPTION)
                .add(job("first", podsOf("low", 1)).priority("high"))
                .advanceSeconds(1);
        cluster.add(job("runs", podsOf("middle", 1)).priority("middle")).advanceSeconds(1);
        cluster.add(job("second", podsOf("low", 1).cpu(2)).priority("high")).advanceSeconds(30);
        assertThat(cluster.restartScheduler().advanceSeconds(30).evictedPods()).isEmpty();
        assertThat(cluster.completePods("first").runUntilIdle().runningPods("second"))
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"high, false", "high, true", "low, false", "low, true"})
    void aRunningGangKeepsItsPriorityWhileItsClassIsRecreated(String classOfPods, boolean restarts) {
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf(classOfPods, 2)).priority("high"))
                .runUntilIdle();
        cluster.add(job("waits", podsOf("middle", 2)).priority("middle")).runUntilIdle();
        for (Runnable change : List.<Runnable>of(
                () -> cluster.delete(PriorityClass.class, "high"), () -> cluster.priorityClass("high", 10))) {
            change.run();
            assertThat((restarts ? cluster.restartScheduler() : cluster)
                            .advanceSeconds(30)
                            .evictedPods())
                    .isEmpty();
        }
        cluster.add(job("new", pods(2)).priority("high")).completePods("runs").runUntilIdle();
        assertThat(cluster.runningPods("waits")).hasSize(2);
    }

    @Test
    void thePodsTellThePriorityOfAGangThatAnEarlierReleaseStarted() {
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf("high", 2)).priority("high"))
                .runUntilIdle();
        cluster.job("runs").annotations.remove(Keys.STARTED_WITH);
        cluster.add(cluster.job("runs"))
                .delete(PriorityClass.class, "high")
                .add(job("waits", podsOf("low", 2)).priority("low"));
        assertThat(cluster.restartScheduler().advanceSeconds(30).evictedPods()).isEmpty();
    }

    @Test
    void aRunningGangKeepsTheGlobalDefaultThatItStartedWith() {
        cluster.configure(WITH_PREEMPTION)
                .apply(PriorityClass.class, "{'metadata': {'name': 'usual'}, 'value': 60, 'globalDefault': true}")
                .add(job("runs", pods(2)))
                .runUntilIdle();
        cluster.delete(PriorityClass.class, "usual")
                .add(job("waits", podsOf("middle", 2)).priority("middle"));
        assertThat(cluster.advanceSeconds(30)
                        .restartScheduler()
                        .advanceSeconds(30)
                        .evictedPods())
                .isEmpty();
    }

    @Test
    void aRunningGangThatNamesAnotherClassGetsItsValue() {
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf("high", 2)).priority("high"))
                .runUntilIdle();
        cluster.add(
                        job("waits", podsOf("middle", 2)).priority("middle"),
                        cluster.job("runs").priority("low"))
                .runUntilIdle();
        assertThat(cluster.runningPods("waits")).hasSize(2);
    }

    @Test
    void aForgedAnnotationDoesNotGetPastAQuota() {
        quota(OF_HIGH, "'pods': 0");
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", pods(2)).priority("unknown"))
                .runUntilIdle();
        cluster.job("runs")
                .annotated(Keys.STARTED_WITH, "{\"minMember\":2,\"priorityClassName\":\"unknown\",\"priority\":1000}");

        cluster.add(cluster.job("runs"), job("waits", podsOf("middle", 2)).priority("middle"))
                .restartScheduler()
                .runUntilIdle();
        assertThat(cluster.runningPods("waits")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"high, false, 0", "high, true, 0", "low, false, 2"})
    void podsThatOutliveTheirGroupHaveTheirOwnPriority(String classOfPods, boolean restarts, int evicted) {
        cluster.configure(WITH_PREEMPTION)
                .add(job("runs", podsOf(classOfPods, 2)).priority("high"))
                .runUntilIdle();
        cluster.add(job("waits", podsOf("middle", 2)).priority("middle")).runUntilIdle();

        cluster.deletePodGroup("runs");

        assertThat((restarts ? cluster.restartScheduler() : cluster)
                        .advanceSeconds(30)
                        .evictedPods())
                .hasSize(evicted);
    }
}
