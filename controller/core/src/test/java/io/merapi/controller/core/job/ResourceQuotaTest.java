package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.controller.core.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResourceQuotaTest {
    private static final String BLOCKED = """
            {status: {conditions: [{type: 'Unschedulable', status: 'True', reason: 'ResourceQuotaSpent', message: 'spent'}]}}""";
    private static final String UNBLOCKED = "{status: {conditions: []}}";

    private static World underQuota(int pods, World world) {
        world.server = action -> action instanceof JobAction.CreatePod && world.pods.size() >= pods
                ? new Outcome(Outcome.Kind.REFUSED, "exceeded quota")
                : Outcome.ACCEPTED;
        return world;
    }

    private static List<String> created(JobPlan plan) {
        return plan.actions().stream()
                .filter(JobAction.CreatePod.class::isInstance)
                .map(action -> ((JobAction.CreatePod) action).name())
                .toList();
    }

    private static World bind(World world, String... pods) {
        List.of(pods).forEach(pod -> world.editPod(pod, "{spec: {nodeName: 'n'}}"));
        return world.ready(pods);
    }

    @Test
    void everyRolesMinimumIsCreatedBeforeAnyExtraPod() {
        World world = underQuota(4, job("", task("w", 7, "minAvailable: 2"), task("m", 1)));
        assertThat(world.settle().pods).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1", "j-w-2");
    }

    @Test
    void noExtraPodIsAskedForWhileOneOfTheMinimumIsUnderWay() {
        World world = job("", task("w", 7, "minAvailable: 2"), task("m", 1));
        world.step();
        JobPlan first = world.plan();
        assertThat(created(first)).containsExactly("j-w-0", "j-w-1", "j-m-0");
        first.actions().subList(0, 2).forEach(world::carryOut);
        assertThat(created(world.plan())).isEmpty();
        world.carryOut(first.actions().get(2));
        assertThat(created(world.plan())).hasSize(5);
    }

    @Test
    void theGangsMinimumGoesBeforeExtraPodsWhereItExceedsTheTasksOwn() {
        World world = job("minAvailable: 5", task("w", 7, "minAvailable: 2"), task("m", 1));
        world.step();
        assertThat(created(world.step())).containsExactly("j-w-0", "j-w-1", "j-w-2", "j-w-3", "j-m-0");
    }

    @Test
    void tasksMinimumsThatDoNotBindStillGoBeforeExtraPods() {
        World world = underQuota(3, job("minAvailable: 1", task("w", 7, "minAvailable: 2"), task("m", 1)));
        assertThat(world.settle().pods).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1");
    }

    @Test
    void aLostMemberIsReplacedBeforeAnotherExtraPodIsTried() {
        World world = underQuota(4, job("", task("w", 7, "minAvailable: 2"), task("m", 1)))
                .running();
        assertThat(world.delete("j-m-0").pass(60).pods).containsKey("j-m-0");
    }

    @Test
    void aBlockedJobGivesBackItsUnboundPodsAndSpendsNoRetry() {
        World world =
                underQuota(5, job(on("PodEvicted", "RestartJob"), task("w", 6))).settle();
        assertThat(world.pods).hasSize(5);

        assertThat(world.editGroup(BLOCKED).pass(120).pods).isEmpty();
        assertThat(world.state()).isEqualTo("Pending ResourceQuotaSpent");
        assertThat(world.restartController().pass(60).pods).isEmpty();

        assertThat(world.accepting().editGroup(UNBLOCKED).pass(0).pods).hasSize(6);
        assertThat(world.running().state()).isEqualTo("Running GangStarted");
        assertThat(world.status().retryCount()).isZero();
    }

    @Test
    void podsAreAlsoGivenBackUnderAGroupThatWasMadeAnewAndIsNotAdmitted() {
        World world = underQuota(5, job("", task("w", 6))).settle();
        assertThat(world.pods).hasSize(5);

        world.editGroup(BLOCKED.replace("{conditions", "{phase: 'Pending', conditions"));

        assertThat(world.pass(60).pods).isEmpty();
    }

    @Test
    void boundPodsAreNotGivenBack() {
        World world = bind(underQuota(3, job("", task("w", 4))).settle(), "j-w-0", "j-w-1");
        assertThat(world.editGroup(BLOCKED).settle().pods).containsOnlyKeys("j-w-0", "j-w-1");
    }

    @Test
    void anExtraPodMakesWayForATaskThatWaitedForIt() {
        World world = underQuota(3, job("", task("w", 7, "minAvailable: 2"), task("m", 1, "dependsOn: {name: ['w']}")));
        assertThat(bind(world.settle(), "j-w-0", "j-w-1", "j-w-2").settle().pods)
                .doesNotContainKey("j-m-0");
        world.editGroup(BLOCKED).settle();
        assertThat(world.editGroup(UNBLOCKED).settle().pods).containsOnlyKeys("j-m-0", "j-w-0", "j-w-1");
    }
}
