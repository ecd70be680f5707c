package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.TargetKind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every action in every phase, on a job of three pods: one has succeeded, and two run and are slow to go. */
class ActionTableTest {
    private static final List<Action> COLUMNS =
            List.of(Action.ABORT_JOB, Action.TERMINATE_JOB, Action.COMPLETE_JOB, Action.RESTART_JOB, Action.RESUME_JOB);

    /** A dash is no change, and a plus a spent retry. */
    private static final Map<JobPhase, String> TABLE = Map.of(
            JobPhase.PENDING, "Aborting Terminating Completing Restarting+ -",
            JobPhase.RUNNING, "Aborting Terminating Completing Restarting+ -",
            JobPhase.RESTARTING, "Aborting Terminating Completing Restarting -",
            JobPhase.ABORTING, "- - - - Restarting",
            JobPhase.ABORTED, "- - - - Restarting",
            JobPhase.COMPLETING, "- - - - -",
            JobPhase.COMPLETED, "- - - - -",
            JobPhase.TERMINATING, "- - - - -",
            JobPhase.TERMINATED, "- - - - -",
            JobPhase.FAILED, "- - - - -");

    static Stream<Arguments> everyPhaseAndAction() {
        return Arrays.stream(JobPhase.values())
                .flatMap(phase -> Arrays.stream(Action.values()).map(action -> Arguments.of(phase, action)));
    }

    private static World in(JobPhase phase, String policies) {
        World world = job(policies, task("w", 3, "partitionPolicy: {totalPartitions: 3, partitionSize: 1}"))
                .running()
                .phase("Succeeded", "j-w-0")
                .settle()
                .withSlowPods();
        world.now = world.now.plusSeconds(5);
        return world.edit("{status: {state: {phase: '%s'}}}".formatted(phase.wire()));
    }

    private static String firstWrite(World world) {
        world.step();
        world.now = world.now.plusSeconds(2);
        if (world.log.stream().noneMatch(JobAction.WriteStatus.class::isInstance)) {
            world.step();
        }
        return world.status().state().phase() + "+".repeat(world.status().retryCount());
    }

    private static String outcome(JobPhase phase, String policies, Consumer<World> event) {
        World world = in(phase, policies);
        world.log.clear();
        event.accept(world);
        return firstWrite(world);
    }

    private static String cell(JobPhase phase, Action action) {
        return COLUMNS.contains(action) ? TABLE.get(phase).split(" ", -1)[COLUMNS.indexOf(action)] : "-";
    }

    @ParameterizedTest
    @MethodSource("everyPhaseAndAction")
    void byCommand(JobPhase phase, Action action) {
        Action known = TargetKind.JOB.actions().contains(action) ? action : null;
        String cell = cell(phase, action);

        assertThat(outcome(phase, "", world -> world.command(known)))
                .isEqualTo(cell.equals("-") ? outcome(phase, "", _ -> {}) : cell);
        assertThat(in(phase, "").command(known).settle().commands).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("everyPhaseAndAction")
    void byPolicy(JobPhase phase, Action action) {
        Consumer<World> failure = world -> world.exit("j-w-1", 1);
        boolean restarts = action.wire().startsWith("Restart");
        String cell = Lifecycle.active(phase) ? cell(phase, restarts ? Action.RESTART_JOB : action) : "-";

        assertThat(outcome(phase, "policies: [{event: 'PodFailed', action: '%s'}]".formatted(action.wire()), failure))
                .isEqualTo(cell.equals("-") ? outcome(phase, "", failure) : cell);
    }
}
