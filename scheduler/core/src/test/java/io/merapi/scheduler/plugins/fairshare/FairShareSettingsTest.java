package io.merapi.scheduler.plugins.fairshare;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FairShareSettingsTest {
    private static final PastUseSettings DEFAULTS =
            new PastUseSettings(Duration.ofHours(4), Set.of(), null, Map.of(), false);

    private static SchedulerConfig parse(String arguments) {
        return SchedulerConfigParser.parse("""
                actions: "enqueue, allocate, backfill"
                tiers:
                - plugins:
                  - name: priority
                  - name: gang
                  - {name: fairshare, arguments: {%s}}
                  - name: drf
                """.formatted(arguments));
    }

    @Test
    void theHalfLifeIsFourHoursWhenListedBareAndAWeekInTheBuiltInConfiguration() {
        assertThat(parse("").pastUse()).contains(DEFAULTS);
        assertThat(SchedulerConfigParser.builtIn().pastUse().map(PastUseSettings::halfLife))
                .contains(Duration.ofDays(7));
    }

    @Test
    void readsVolcanosQuotedArguments() {
        SchedulerConfig config = parse("""
                fairshare.targetQueues: "gpu, cpu.batch", fairshare.resourceKey: "nvidia.com/gpu", \
                fairshare.resourceKey.cpu.batch: "cpu", fairshare.halfLifeMinutes: " 90 ", \
                fairshare.enableEnqueueGate: "True", fairshare.persistState: "true"\
                """);

        assertThat(config.warnings()).isEmpty();
        assertThat(config.pastUse())
                .contains(new PastUseSettings(
                        Duration.ofMinutes(90),
                        Set.of("gpu", "cpu.batch"),
                        "nvidia.com/gpu",
                        Map.of("cpu.batch", "cpu"),
                        true));
    }

    @ParameterizedTest
    @CsvSource({
        "fairshare.halfLifeMinutes, 0",
        "fairshare.halfLifeMinutes, -5",
        "fairshare.halfLifeMinutes, 7d",
        "fairshare.halfLifeMinutes, 99999999999",
        "fairshare.enableEnqueueGate, maybe",
        "fairshare.resourceKey, [cpu]",
        "fairshare.persistState, false",
        "fairshare.stateNamespace, volcano-system",
        "fairshare.stateConfigMap, state",
        "fairshare.flushIntervalSeconds, 30",
        "fairshare.halfLife, 240"
    })
    void anArgumentThatIsWrongOrHasNoEffectIsNamedInAWarning(String key, String value) {
        SchedulerConfig config = parse(key + ": " + value);

        assertThat(config.warnings()).singleElement().asString().contains(key);
        assertThat(config.pastUse()).contains(DEFAULTS);
    }

    @Test
    void aResourceForAQueueThatIsNoTargetIsNamedInAWarning() {
        assertThat(parse("fairshare.targetQueues: a, fairshare.resourceKey.b: cpu")
                        .warnings())
                .singleElement()
                .asString()
                .contains("fairshare.resourceKey.b has no effect");
    }
}
