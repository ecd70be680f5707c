package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.Confs.withPlugin;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.Keys;
import io.merapi.scheduler.facts.BudgetFacts;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.World;
import org.junit.jupiter.api.Test;

/** Each thing that keeps a pod from being evicted does so, and is named to the gang that waits. */
class ProtectionsTest {
    private final World world = new World().configure(EVICTING);

    private void assertSpared(SimJob victim, SimJob claimant, String words) {
        world.nodes(1, 2).add(victim).after(1).add(claimant).after(5);
        assertThat(world.evicted()).isEmpty();
        assertThat(claimant.reason()).isEqualTo("NotEnoughResources");
        assertThat(claimant.message()).endsWith(words);
    }

    @Test
    void conformance() {
        assertSpared(
                job("v", pods(2).spec(spec -> spec.withPriorityClassName("system-node-critical"))),
                job("urgent", pods(1)).priority("high"),
                "protected by the conformance plugin");
    }

    @Test
    void aGroupThatIsNotPreemptable() {
        assertSpared(
                job("v", pods(2)).annotated(Keys.PREEMPTABLE, "no idea"),
                job("urgent", pods(1)).priority("high"),
                "volcano.sh/preemptable: false");
    }

    @Test
    void aCooldownUntilItEnds() {
        world.configure(withPlugin(EVICTING, "cdp"));
        assertSpared(
                job("v", pods(2).label(Keys.COOLDOWN_TIME, "90s")),
                job("urgent", pods(1)).priority("high"),
                "volcano.sh/cooldown-time");
        world.after(85);
        assertThat(world.running("urgent")).hasSize(1);
    }

    @Test
    void aDisruptionBudgetThatIsSpentAcrossPlans() {
        world.configure(withPlugin(EVICTING, "pdb")).set(BudgetFacts.of(world.read("""
                    {'metadata': {'namespace': 'ns', 'name': 'keep', 'uid': 'k'}, 'spec': {'selector': {'matchLabels': {'app': 'v'}}},
                     'status': {'disruptionsAllowed': 1, 'desiredHealthy': 2}}""", PodDisruptionBudget.class)));
        world.nodes(1, 3)
                .add(job("v", pods(3).min(1).label("app", "v")))
                .after(1)
                .add(job("urgent", pods(1)).priority("high"))
                .settle()
                .add(job("second", pods(1)).priority("high"))
                .staysQuiet();
        assertThat(world.evicted()).hasSize(1);
        assertThat(world.job("second").message()).endsWith("protected by PodDisruptionBudget ns/keep");
    }

    @Test
    void aQueueThatIsNotReclaimable() {
        world.add(queue("a").unreclaimable(), queue("b"));
        assertSpared(job("v", pods(2).min(1)).in("a"), job("c", pods(1)).in("b"), "reclaimable: false on queue \"a\"");
    }

    @Test
    void aGuarantee() {
        world.add(queue("a").guarantee("cpu", 1), queue("b"));
        assertSpared(job("v", pods(2)).in("a"), job("c", pods(1)).in("b"), "the guarantee of queue \"a\"");
    }

    @Test
    void aClaimantThatNeverPreempts() {
        assertSpared(
                job("v", pods(2)),
                job("urgent", pods(1).spec(spec -> spec.withPreemptionPolicy("Never")))
                        .priority("high"),
                "preemptionPolicy: Never");
    }
}
