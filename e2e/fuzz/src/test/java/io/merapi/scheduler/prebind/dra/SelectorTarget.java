package io.merapi.scheduler.prebind.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.fuzz.contract.ParserContract;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.Map;

/** The fuzz target for CEL device selectors: compiles the input, and evaluates it on one device. */
public final class SelectorTarget {
    private static final CompiledSelectorCache SELECTORS = new CompiledSelectorCache();
    private static final DeviceFacts DEVICE = new DeviceFacts(
            new DeviceId("d", "pool", "g0"),
            Map.of("d/model", "H100", "d/index", 3L, "d/mig", false, "d/version", new DeviceFacts.VersionText("1.2.3")),
            Map.of("d/memory", "80Gi"),
            true);

    private SelectorTarget() {}

    public static void check(String expression) {
        CompiledSelectorCache.CompiledSelector selector = SELECTORS.compiled(expression);
        SelectorResult selectorResult = selector.test(DEVICE);
        assertThat(selector.test(DEVICE).matches()).isEqualTo(selectorResult.matches());
        if (selectorResult.failure() != null) {
            ParserContract.assertShortMessage(selectorResult.failure());
            assertThat(selectorResult.matches()).isFalse();
        }
    }

    static SelectorResult verdict(String expression) {
        return SELECTORS.compiled(expression).test(DEVICE);
    }
}
