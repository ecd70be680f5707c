package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PriorityClassTest {
    private static final Map<String, Integer> VALUES = Map.of("low", 1, "middle", 50, "high", 100);
    private static final String OF_HIGH = "'operator': 'In', 'values': ['high']";

    private final World world = new World()
            .set(new Change.PriorityClassSet("low", 1, false))
            .set(new Change.PriorityClassSet("middle", 50, false))
            .nodes(1, 2);

    /** As the API server does, it gives each pod the value of its class. */
    private static SimTask podsOf(String priorityClass, int count) {
        return pods(count)
                .spec(spec -> spec.withPriorityClassName(priorityClass))
                .injected(spec -> spec.withPriority(VALUES.get(priorityClass)));
    }

    private void quota(String selector, String hard) {
        world.set(QuotaFacts.of(world.read(
                "{'metadata': {'namespace': 'ns', 'name': 'team', 'uid': 't'}, 'spec': {'hard': {%s}, 'scopeSelector': {'matchExpressions': [{'scopeName': 'PriorityClass', %s}]}}}"
                        .formatted(hard, selector),
                ResourceQuota.class)));
    }

    /** Which of the jobs gets the node, which another job fills until both wait. */
    private String winner(SimJob one, SimJob other) {
        world.add(job("filler", pods(2))).settle().add(one, other).after(5);
        world.finish("filler").settle();
        return world.running(one.name).isEmpty() ? other.name : one.name;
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
    void theGangIsToldOfItAndGetsItsClassWhenTheQuotaGoes() {
        quota(OF_HIGH, "'pods': 0");
        world.configure(EVICTING)
                .add(job("runs", podsOf("middle", 2)).priority("middle"))
                .settle();
        String cause =
                "it has the priority of its pods, 1, because ResourceQuota \"team\" has no room for them in its priority class \"high\"";
        List<Effect> effects = world.effectsOf(() ->
                world.add(job("claims", podsOf("low", 2)).priority("high")).after(30));
        assertThat(effects)
                .filteredOn(Effect.WarnGroup.class::isInstance)
                .containsExactly(
                        new Effect.WarnGroup(new ObjectRef("ns", "claims", "claims"), "PriorityClassOverQuota", cause));
        assertThat(world.job("claims").message()).endsWith(cause);
        assertThat(world.evicted()).isEmpty();

        world.set(new Change.QuotaGone(new ObjectRef("ns", "team", "t"))).settle();
        assertThat(world.running("claims")).hasSize(2);
    }

    @Test
    void neitherATaskPriorityNorAFalseDescriptionOfThePodsHelps() {
        quota(OF_HIGH, "'pods': 0");
        SimTask task = podsOf("high", 2)
                .annotated(Keys.TASK_PRIORITY, "1000")
                .injected(spec -> spec.withPriorityClassName("low").withPriority(1));
        SimJob claims = job("claims", task).priority("high").paused();
        world.configure(EVICTING)
                .add(job("runs", podsOf("middle", 2)).priority("middle"))
                .settle()
                .add(claims);
        world.createPod(claims, task, 0);
        world.createPod(claims, task, 1);
        assertThat(world.after(30).evicted()).isEmpty();
    }

    @Test
    void gangsShareAQuotaOfAFewPodsOldestFirst() {
        quota(OF_HIGH, "'pods': 1");
        world.configure(EVICTING)
                .add(job("first", podsOf("low", 1)).priority("high"))
                .after(1);
        world.add(job("runs", podsOf("middle", 1)).priority("middle")).after(1);
        world.add(job("second", podsOf("low", 1).cpu(2)).priority("high")).after(30);
        assertThat(world.restart().after(30).evicted()).isEmpty();
        assertThat(world.finish("first").settle().running("second")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"high, false", "high, true", "low, false", "low, true"})
    void aRunningGangKeepsItsPriorityWhileItsClassIsMadeAgain(String classOfPods, boolean restarts) {
        world.configure(EVICTING)
                .add(job("runs", podsOf(classOfPods, 2)).priority("high"))
                .settle();
        world.add(job("waits", podsOf("middle", 2)).priority("middle")).settle();
        for (Change change :
                List.of(new Change.PriorityClassGone("high"), new Change.PriorityClassSet("high", 10, false))) {
            world.set(change);
            assertThat((restarts ? world.restart() : world).after(30).evicted()).isEmpty();
        }
        world.add(job("new", pods(2)).priority("high")).finish("runs").settle();
        assertThat(world.running("waits")).hasSize(2);
    }

    @Test
    void thePodsTellThePriorityOfAGangThatAnEarlierReleaseStarted() {
        world.configure(EVICTING)
                .add(job("runs", podsOf("high", 2)).priority("high"))
                .settle();
        world.job("runs").annotations.remove(Keys.STARTED_WITH);
        world.set(new Change.PriorityClassGone("high"))
                .add(job("waits", podsOf("low", 2)).priority("low"));
        assertThat(world.restart().after(30).evicted()).isEmpty();
    }

    @Test
    void aRunningGangKeepsTheGlobalDefaultThatItStartedWith() {
        world.configure(EVICTING)
                .set(new Change.PriorityClassSet("usual", 60, true))
                .add(job("runs", pods(2)))
                .settle();
        world.set(new Change.PriorityClassGone("usual"))
                .add(job("waits", podsOf("middle", 2)).priority("middle"));
        assertThat(world.after(30).restart().after(30).evicted()).isEmpty();
    }

    @Test
    void aRunningGangThatNamesAnotherClassGetsItsValue() {
        world.configure(EVICTING)
                .add(job("runs", podsOf("high", 2)).priority("high"))
                .settle();
        world.add(
                        job("waits", podsOf("middle", 2)).priority("middle"),
                        world.job("runs").priority("low"))
                .settle();
        assertThat(world.running("waits")).hasSize(2);
    }

    @Test
    void aForgedNoteDoesNotGetPastAQuota() {
        quota(OF_HIGH, "'pods': 0");
        world.configure(EVICTING).add(job("runs", pods(2)).priority("unknown")).settle();
        world.job("runs")
                .annotated(Keys.STARTED_WITH, "{\"minMember\":2,\"priorityClassName\":\"unknown\",\"priority\":1000}");
        world.add(job("waits", podsOf("middle", 2)).priority("middle"))
                .restart()
                .settle();
        assertThat(world.running("waits")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"high, false, 0", "high, true, 0", "low, false, 2"})
    void podsThatOutliveTheirGroupHaveTheirOwnPriority(String classOfPods, boolean restarts, int evicted) {
        world.configure(EVICTING)
                .add(job("runs", podsOf(classOfPods, 2)).priority("high"))
                .settle();
        world.add(job("waits", podsOf("middle", 2)).priority("middle")).settle();

        world.deleteGroup("runs");

        assertThat((restarts ? world.restart() : world).after(30).evicted()).hasSize(evicted);
    }
}
