package io.merapi.controller.core.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Runs a scenario once without a crash, and then once for each write of that run, killing the controller right after
 * that write.
 */
final class CrashReplay {
    private CrashReplay() {}

    /** Asserts that every run ends in the same state, and returns the run without a crash. */
    static JobFixture replayWithCrashes(JobFixture start, UnaryOperator<JobFixture> scenario) {
        JobFixture baseline = scenario.apply(start.copy()).runUntilIdle();
        for (int writes = 1; writes <= baseline.writes().size(); writes++) {
            JobFixture crashed = start.copy().crashAfterWrites(writes);

            assertThat(endState(scenario.apply(crashed).runUntilIdle()))
                    .as(
                            "killed after write %d, of %s",
                            writes, baseline.writes().get(writes - 1).key())
                    .isEqualTo(endState(baseline));
        }
        return baseline;
    }

    private static List<Object> endState(JobFixture job) {
        JobStatus status = job.status();
        return List.of(
                job.state(),
                status.retryCount(),
                status.version(),
                status.taskStatusCount(),
                job.createdPods(),
                job.pods().keySet(),
                job.dependents().keySet(),
                job.commands(),
                job.podGroup() != null,
                job.isDeleted());
    }
}
