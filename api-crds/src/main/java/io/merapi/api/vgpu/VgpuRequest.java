package io.merapi.api.vgpu;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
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

    /** How many such containers the card can take beside what it has, going by its type and not by its UUID. */
    public long copiesOn(VgpuCard card, int users, long memoryUsed, int coresUsed) {
        int coresLeft = VgpuCard.CORES - coresUsed;
        if (coresLeft <= 0 || (cores >= VgpuCard.CORES && users > 0) || !filter.acceptsType(card)) {
            return 0;
        }
        long copies = Math.min(card.slots() - users, (card.memory() - memoryUsed) / Math.max(1, memoryOn(card)));
        return Math.max(0, cores == 0 ? copies : Math.min(copies, coresLeft / cores));
    }

    /**
     * How many such containers fit on a node whose cards can each take so many. A container uses a card at most once, so n
     * containers can use no card more than n times.
     */
    public int copiesOn(LongStream eachCard) {
        long[] sorted = eachCard.sorted().toArray();
        long total = LongStream.of(sorted).sum();
        long copies = cards > sorted.length ? 0 : Integer.MAX_VALUE;
        for (int leftOut = 0; leftOut < cards && copies > 0; leftOut++) {
            copies = Math.min(copies, total / (cards - leftOut));
            total -= sorted[sorted.length - 1 - leftOut];
        }
        return (int) copies;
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
