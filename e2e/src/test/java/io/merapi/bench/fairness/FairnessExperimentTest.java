package io.merapi.bench.fairness;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.bench.results.FairnessResult;
import io.merapi.scheduler.SchedulerConfigParser;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The cheaper cases of the fairness benchmark. They run in virtual time, so their results are exact. */
@EnabledIfEnvironmentVariable(named = "MERAPI_PHILLY_DATA", matches = ".+")
class FairnessExperimentTest {
    private final PhillyTrace trace = PhillyTrace.read(Path.of(System.getenv("MERAPI_PHILLY_DATA")));

    @Test
    void twoQueuesShareOneGpuByTheirWeightsOnlyWithThePlugin() {
        SteadyDemand oneGpu = SteadyDemand.cases(trace, 1).stream()
                .filter(demand -> demand.gpus() == 1 && demand.name().contains("queues"))
                .findFirst()
                .orElseThrow();
        FairnessResult.Shares shares = oneGpu.run(SchedulerConfigParser.builtIn());
        assertThat(shares.worstError()).isLessThan(0.05);
        assertThat(shares.utilisation()).isGreaterThan(0.99);
        assertThat(oneGpu.run(FairnessExperiment.withoutFairshare()).worstError())
                .isGreaterThan(0.5);
    }

    @Test
    void usersWithGangsOfUnlikeSizesGetEqualGpuHours() {
        SteadyDemand unlike = SteadyDemand.cases(trace, 1).stream()
                .filter(demand -> demand.name().contains("users, with gangs"))
                .findFirst()
                .orElseThrow();
        assertThat(unlike.run(SchedulerConfigParser.builtIn()).worstError()).isLessThan(0.05);
    }

    @Test
    void noJobOfAHeavyUserStartsWhileALightUsersJobWaits() {
        assertThat(LightUser.run(trace, SchedulerConfigParser.builtIn()).mostJobsAhead())
                .isZero();
    }

    @Test
    void aQuarterOfTheTraceKeepsTheGpusBusyAndIsRecordedThroughFailovers() {
        FairnessResult.Replay replay = PhillyReplay.run(trace, true, 4, SchedulerConfigParser.builtIn());
        assertThat(replay.utilisation()).isGreaterThan(0.95);
        assertThat(replay.waits()).hasSize(11);
        assertThat(replay.kills()).isGreaterThan(40);
        assertThat(replay.worstUsageError()).isLessThan(0.01);
    }
}
