package io.merapi.scheduler.reservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withArguments;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Times and durations at the limits of their types must not make a scheduling cycle throw, which would fail the
 * fixture.
 */
class ExtremeTimestampsTest {
    private static final String LONGEST = "2562047h47m16s";

    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(1, 2);

    @ParameterizedTest(name = "{0} since {1}")
    @CsvSource({
        "reservation, -1000000000-01-01T00:00:00Z",
        "reservation, +1000000000-12-31T23:59:59Z",
        "eviction, -1000000000-01-01T00:00:00Z",
        "backfill, -1000000000-01-01T00:00:00Z"
    })
    void aHoldMayNameAnyTime(String cause, String since) {
        cluster.configure(withArguments(WITH_PREEMPTION, "allocate", "reservation.holdFor: " + LONGEST))
                .add(job("first", pods(1)).runsFor(600))
                .advanceSeconds(1)
                .add(job("second", pods(2)))
                .advanceSeconds(1);
        String hold = "{\"cause\":\"%s\",\"since\":\"%s\",\"lapses\":2147483647}".formatted(cause, since);

        cluster.add(cluster.job("second").annotated(Keys.HOLD, hold))
                .restartScheduler()
                .advanceSeconds(700);

        assertThat(cluster.runningPods("second")).hasSize(2);
    }

    @Test
    void estimatesThatAddUpPastTheYear9999AreReportedAsThatYear() {
        IntStream.range(10, 50)
                .forEach(index -> cluster.add(job("j" + index, pods(2)).annotated(Keys.RUNNING_ESTIMATE, LONGEST)));

        cluster.advanceSeconds(30);

        assertThat(cluster.job("j49").annotations).containsEntry(Keys.ESTIMATED_START, "9999-12-31T23:59:59Z");
        assertThat(cluster.effectsOf(() -> cluster.restartScheduler().advanceSeconds(60)))
                .isEmpty();
    }

    @Test
    void theLongestCooldownAndWaitingTimeAreHonoured() {
        cluster.configure(withPlugin(withPlugin(WITH_PREEMPTION, "cdp"), "sla"))
                .add(job("low", pods(2).annotated(Keys.COOLDOWN_TIME, LONGEST)))
                .advanceSeconds(1);

        cluster.add(job("urgent", pods(1)).priority("high").annotated(Keys.SLA_WAITING_TIME, LONGEST))
                .advanceSeconds(86_400);

        assertThat(cluster.job("urgent").message()).contains("protected by " + Keys.COOLDOWN_TIME + " until 2318-");
    }
}
