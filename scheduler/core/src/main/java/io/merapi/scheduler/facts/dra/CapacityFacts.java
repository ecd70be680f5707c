package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequestPolicy;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequestPolicyRange;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceCapacity;
import io.merapi.api.WireValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One capacity of a device, such as its memory, with its {@code requestPolicy}.
 *
 * @param name as the driver published it, which is how allocation results must spell it
 * @param defaultAmount what a request that does not name the capacity consumes
 * @param validValues in ascending order; empty unless the policy lists some
 * @param step 0 if any amount from {@code min} to {@code max} is valid
 */
public record CapacityFacts(
        String name,
        BigDecimal value,
        BigDecimal defaultAmount,
        List<BigDecimal> validValues,
        BigDecimal min,
        BigDecimal step,
        BigDecimal max) {

    static CapacityFacts of(String name, @Nullable DeviceCapacity published) {
        DeviceCapacity capacity = requireNonNullElse(published, new DeviceCapacity());
        CapacityRequestPolicy policy = requireNonNullElse(capacity.getRequestPolicy(), new CapacityRequestPolicy());
        CapacityRequestPolicyRange range = requireNonNullElse(policy.getValidRange(), new CapacityRequestPolicyRange());
        BigDecimal value = DeviceAmounts.of(capacity.getValue());
        return new CapacityFacts(
                name.intern(),
                value,
                policy.getDefault() == null ? value : DeviceAmounts.of(policy.getDefault()),
                WireValues.listOrEmpty(policy.getValidValues()).stream()
                        .map(DeviceAmounts::of)
                        .sorted()
                        .toList(),
                DeviceAmounts.of(range.getMin()),
                DeviceAmounts.of(range.getStep()),
                range.getMax() == null
                        ? value
                        : DeviceAmounts.of(range.getMax()).min(value));
    }

    /**
     * What a request for this amount consumes: the least valid amount that is no smaller. Null if there is none, so that
     * even the unused device will not do.
     */
    public @Nullable BigDecimal consumedBy(@Nullable BigDecimal asked) {
        BigDecimal amount = asked == null ? defaultAmount : roundUp(asked);
        return amount == null || amount.compareTo(max) > 0 ? null : amount.stripTrailingZeros();
    }

    private @Nullable BigDecimal roundUp(BigDecimal asked) {
        if (!validValues.isEmpty()) {
            return validValues.stream()
                    .filter(valid -> valid.compareTo(asked) >= 0)
                    .findFirst()
                    .orElse(null);
        }
        BigDecimal aboveMin = asked.subtract(min).max(BigDecimal.ZERO);
        return min.add(
                step.signum() == 0
                        ? aboveMin
                        : aboveMin.divide(step, 0, RoundingMode.CEILING).multiply(step));
    }
}
