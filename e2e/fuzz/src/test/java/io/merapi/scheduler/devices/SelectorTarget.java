package io.merapi.scheduler.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.fuzz.Oracle;
import java.util.Map;

/** CEL selectors, from their text to a verdict on one device. */
public final class SelectorTarget {
    private static final Selectors SELECTORS = new Selectors();
    private static final DeviceSpec DEVICE = new DeviceSpec(
            new DeviceId("d", "pool", "g0"),
            Map.of("d/model", "H100", "d/index", 3L, "d/mig", false, "d/version", new DeviceSpec.VersionText("1.2.3")),
            Map.of("d/memory", "80Gi"),
            true);

    private SelectorTarget() {}

    public static void check(String expression) {
        Selectors.Compiled selector = SELECTORS.compiled(expression);
        Verdict verdict = selector.test(DEVICE);
        assertThat(selector.test(DEVICE).matches()).isEqualTo(verdict.matches());
        if (verdict.failure() != null) {
            Oracle.assertClear(verdict.failure());
            assertThat(verdict.matches()).isFalse();
        }
    }

    static Verdict verdict(String expression) {
        return SELECTORS.compiled(expression).test(DEVICE);
    }
}
