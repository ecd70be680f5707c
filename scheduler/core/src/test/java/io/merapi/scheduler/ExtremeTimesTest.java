package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.Confs.withArguments;
import static io.merapi.scheduler.scenario.Confs.withPlugin;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.scenario.World;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The world fails a test in which a decision throws. */
class ExtremeTimesTest {
    private static final String LONGEST = "2562047h47m16s";

    private final World world = new World().nodes(1, 2);

    @ParameterizedTest(name = "{0} since {1}")
    @CsvSource({
        "reservation, -1000000000-01-01T00:00:00Z",
        "reservation, +1000000000-12-31T23:59:59Z",
        "eviction, -1000000000-01-01T00:00:00Z",
        "backfill, -1000000000-01-01T00:00:00Z"
    })
    void aHoldMayNameAnyTime(String cause, String since) {
        world.configure(withArguments(EVICTING, "allocate", "reservation.holdFor: " + LONGEST))
                .add(job("first", pods(1)).runsFor(600))
                .after(1)
                .add(job("second", pods(2)))
                .after(1);
        String note = "{\"cause\":\"%s\",\"since\":\"%s\",\"lapses\":2147483647}".formatted(cause, since);

        world.add(world.job("second").annotated(Keys.HOLD, note)).restart().after(700);

        assertThat(world.running("second")).hasSize(2);
    }

    @Test
    void estimatesThatAddUpPastTheYear9999AreToldAsThatYear() {
        IntStream.range(10, 50)
                .forEach(index -> world.add(job("j" + index, pods(2)).annotated(Keys.RUNNING_ESTIMATE, LONGEST)));

        world.after(30);

        assertThat(world.job("j49").annotations).containsEntry(Keys.ESTIMATED_START, "9999-12-31T23:59:59Z");
        assertThat(world.effectsOf(() -> world.restart().after(60))).isEmpty();
    }

    @Test
    void theLongestCooldownAndWaitingTimeAreHonoured() {
        world.configure(withPlugin(withPlugin(EVICTING, "cdp"), "sla"))
                .add(job("low", pods(2).annotated(Keys.COOLDOWN_TIME, LONGEST)))
                .after(1);

        world.add(job("urgent", pods(1)).priority("high").annotated(Keys.SLA_WAITING_TIME, LONGEST))
                .after(86_400);

        assertThat(world.job("urgent").message()).endsWith("protected by " + Keys.COOLDOWN_TIME);
    }
}
