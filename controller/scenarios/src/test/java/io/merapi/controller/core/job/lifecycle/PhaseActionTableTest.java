package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.state.JobPhases;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every action in every phase, on a job of three pods: one has succeeded, and two run and are slow to go. */
class PhaseActionTableTest {
    private static final List<Action> COLUMNS =
            List.of(Action.ABORT_JOB, Action.TERMINATE_JOB, Action.COMPLETE_JOB, Action.RESTART_JOB, Action.RESUME_JOB);

    /**
     * The next phase for each action in {@link #COLUMNS}. A dash means no change, and a plus that a retry is spent.
     */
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

    private static JobFixture in(JobPhase phase, String policies) {
        JobFixture job = job(policies, task("w", 3, "partitionPolicy: {totalPartitions: 3, partitionSize: 1}"))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0")
                .runUntilIdle()
                .keepDeletedPodsTerminating();
        job.skip(Duration.ofSeconds(5));
        return job.edit("{status: {state: {phase: '%s'}}}".formatted(phase.wire()));
    }

    private static String firstWrite(JobFixture job) {
        job.reconcileOnce();
        job.skip(Duration.ofSeconds(2));
        if (job.writes().stream().noneMatch(JobAction.WriteStatus.class::isInstance)) {
            job.reconcileOnce();
        }
        return job.status().state().phase() + "+".repeat(job.status().retryCount());
    }

    private static String outcome(JobPhase phase, String policies, Consumer<JobFixture> event) {
        JobFixture job = in(phase, policies);
        job.writes().clear();
        event.accept(job);
        return firstWrite(job);
    }

    private static String cell(JobPhase phase, Action action) {
        return COLUMNS.contains(action) ? TABLE.get(phase).split(" ", -1)[COLUMNS.indexOf(action)] : "-";
    }

    @ParameterizedTest
    @MethodSource("everyPhaseAndAction")
    void byCommand(JobPhase phase, Action action) {
        String cell = cell(phase, action);

        assertThat(outcome(phase, "", job -> job.command(action)))
                .isEqualTo(cell.equals("-") ? outcome(phase, "", _ -> {}) : cell);
        assertThat(in(phase, "").command(action).runUntilIdle().commands()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("everyPhaseAndAction")
    void byPolicy(JobPhase phase, Action action) {
        Consumer<JobFixture> failure = job -> job.exit("j-w-1", 1);
        boolean restarts = action.wire().startsWith("Restart");
        String cell = JobPhases.isActive(phase) ? cell(phase, restarts ? Action.RESTART_JOB : action) : "-";

        assertThat(outcome(phase, "policies: [{event: 'PodFailed', action: '%s'}]".formatted(action.wire()), failure))
                .isEqualTo(cell.equals("-") ? outcome(phase, "", failure) : cell);
    }
}
