package io.merapi.api.vgpu;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What one container asks of the vGPU cards. The amounts are for each card.
 *
 * @param cards how many distinct cards
 * @param memory in units of {@link VgpuResources#memoryFactor} MiB, or 0 if unset
 * @param percentage of the card's memory, or 0 if unset
 * @param cores percent of the card's compute. 100 asks for the card alone
 */
public record VgpuRequest(int cards, long memory, int percentage, int cores, VgpuCardFilter filter) {
    /** Amounts beyond an int become the largest int, which no card has. */
    static VgpuRequest of(Map<String, Long> limits, VgpuResources names, VgpuCardFilter filter) {
        ToIntFunction<String> amount = resource -> Math.clamp(limits.getOrDefault(resource, 0L), 0, Integer.MAX_VALUE);
        return new VgpuRequest(
                amount.applyAsInt(names.number()),
                amount.applyAsInt(names.memory()),
                amount.applyAsInt(names.percentage()),
                amount.applyAsInt(names.cores()),
                filter);
    }

    /** A percentage wins over an amount. With neither, the container gets all of the card's memory. */
    public long memoryOn(VgpuCard card) {
        return percentage > 0 ? (long) card.memory() * percentage / 100 : memory > 0 ? memory : card.memory();
    }

    /** The same request without its limits on UUIDs, for judging equal nodes at once. */
    public VgpuRequest onAnyUuid() {
        return new VgpuRequest(
                cards,
                memory,
                percentage,
                cores,
                new VgpuCardFilter(filter.types(), filter.avoidedTypes(), Set.of(), Set.of()));
    }

    private boolean fitsEmpty(VgpuCard card) {
        return filter.accepts(card) && memoryOn(card) <= card.memory();
    }

    /** Why it would not fit on these cards even if they were empty, worded to follow "nodes". Null if it would. */
    public @Nullable String mismatchReason(List<VgpuCard> registered, VgpuResources names) {
        String tooFew = cards == 1 ? "have no healthy vGPU card" : "have fewer than " + cards + " healthy vGPU cards";
        if (registered.stream().filter(VgpuCard::isUsable).count() < cards) {
            return tooFew;
        }
        if (registered.stream().filter(filter::accepts).count() < cards) {
            return tooFew + " allowed by the pod's " + String.join(" and ", filter.annotations());
        }
        return registered.stream().filter(this::fitsEmpty).count() < cards
                ? tooFew + " with " + memory + " " + names.memory()
                : null;
    }
}
