package io.merapi.scheduler.prebind.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttributeBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceCapacityBuilder;
import io.merapi.fuzz.contract.ParserContract;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;

/** The fuzz target for CEL device selectors: compiles the input, and evaluates it on one device. */
public final class SelectorTarget {
    private static final CompiledSelectorCache SELECTORS = new CompiledSelectorCache();
    private static final DeviceFacts DEVICE = DeviceFacts.of(
            "d",
            "pool",
            new DeviceBuilder()
                    .withName("g0")
                    .addToAttributes(
                            "model",
                            new DeviceAttributeBuilder().withString("H100").build())
                    .addToAttributes(
                            "index", new DeviceAttributeBuilder().withInt(3L).build())
                    .addToAttributes(
                            "mig", new DeviceAttributeBuilder().withBool(false).build())
                    .addToAttributes(
                            "version",
                            new DeviceAttributeBuilder().withVersion("1.2.3").build())
                    .addToCapacity(
                            "memory",
                            new DeviceCapacityBuilder().withNewValue("80Gi").build())
                    .build(),
            null);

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
