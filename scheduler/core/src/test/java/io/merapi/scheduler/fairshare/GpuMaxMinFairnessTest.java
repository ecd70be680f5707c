package io.merapi.scheduler.fairshare;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fairshare.GpuMaxMinFairness.GpuSupply;
import io.merapi.scheduler.fairshare.GpuMaxMinFairness.PodDemand;
import io.merapi.scheduler.fairshare.GpuMaxMinFairness.QueueDemand;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Dividing GPUs by weight among queues that can each use only some of them. */
class GpuMaxMinFairnessTest {
    private static final long PLENTY = 1000;

    private static QueueDemand wanting(int weight, long total, Map<Integer, Long> held, List<Integer> supplies) {
        Map<Integer, Long> usable = supplies.stream().collect(Collectors.toMap(supply -> supply, _ -> PLENTY));
        var limits = new TreeMap<>(usable);
        held.keySet().forEach(supply -> limits.put(supply, PLENTY));
        return new QueueDemand(weight, 0, PLENTY, 0, held, List.of(new PodDemand(total, usable)), limits);
    }

    private static List<GpuSupply> supplies(long... sizes) {
        return Arrays.stream(sizes).mapToObj(size -> new GpuSupply(size, 1)).toList();
    }

    private static List<Long> totals(List<Map<Integer, Long>> parts) {
        return parts.stream()
                .map(part -> part.values().stream().reduce(0L, Long::sum))
                .toList();
    }

    @Test
    void singleDevicesAreDividedAsOneSupply() {
        List<Integer> all = List.of(0, 1, 2, 3);

        assertThat(totals(GpuMaxMinFairness.divide(
                        supplies(1, 1, 1, 1),
                        Stream.of(4, 3, 2)
                                .map(weight -> wanting(weight, 4, Map.of(), all))
                                .toList())))
                .containsExactly(2L, 1L, 1L);
    }

    @Test
    void whatOneQueueCannotUseGoesToTheOthersByWeight() {
        assertThat(totals(GpuMaxMinFairness.divide(
                        supplies(2, 9),
                        List.of(
                                wanting(100, 50, Map.of(), List.of(0)),
                                wanting(2, 50, Map.of(), List.of(0, 1)),
                                wanting(1, 50, Map.of(), List.of(1))))))
                .containsExactly(2L, 6L, 3L);
    }

    @Test
    void aQueueWithinItsShareKeepsTheDeviceThatItUses() {
        List<Integer> all = List.of(0, 1, 2);
        List<Map<Integer, Long>> parts = GpuMaxMinFairness.divide(
                supplies(1, 1, 1),
                List.of(
                        wanting(1, 3, Map.of(), all),
                        wanting(1, 3, Map.of(1, 1L, 2, 1L), all),
                        wanting(1, 3, Map.of(0, 1L), all)));

        assertThat(totals(parts)).containsExactly(1L, 1L, 1L);
        assertThat(parts.getLast()).containsEntry(0, 1L);
    }

    /**
     * Fair means that no device could pass from one to another that has less for its weight, by more than the rounding
     * of both.
     */
    @Test
    void randomDivisionsArePossibleWasteNothingAndAreFair() {
        for (int seed = 0; seed < 2000; seed++) {
            var random = new Random(seed);
            long[] sizes = random.longs(1 + random.nextInt(4), 0, 12).toArray();
            List<QueueDemand> queues = Stream.generate(() -> wanting(
                            1 + random.nextInt(5),
                            1 + random.nextInt(20),
                            Map.of(),
                            IntStream.range(0, sizes.length)
                                    .filter(_ -> random.nextInt(3) > 0)
                                    .boxed()
                                    .toList()))
                    .limit(2 + random.nextInt(3))
                    .toList();
            long[] shares = totals(GpuMaxMinFairness.divide(supplies(sizes), queues)).stream()
                    .mapToLong(share -> share)
                    .toArray();

            assertThat(isPossible(sizes, queues, shares)).as("seed %d", seed).isTrue();
            for (int taker = 0; taker < shares.length; taker++) {
                shares[taker]++;
                assertThat(isPossible(sizes, queues, shares))
                        .as("seed %d wastes a device", seed)
                        .isFalse();
                for (int giver = 0; giver < shares.length; giver++) {
                    shares[giver]--;
                    boolean fairer = (double) shares[taker] / queues.get(taker).weight()
                            < (double) shares[giver] / queues.get(giver).weight();
                    assertThat(giver != taker && fairer && isPossible(sizes, queues, shares))
                            .as("seed %d is unfair", seed)
                            .isFalse();
                    shares[giver]++;
                }
                shares[taker]--;
            }
        }
    }

    /** Hall's condition: no set of queues gets more than the supplies that it can use. */
    private static boolean isPossible(long[] sizes, List<QueueDemand> queues, long[] shares) {
        return IntStream.range(0, shares.length)
                        .allMatch(each -> shares[each] <= queues.get(each).wanted())
                && IntStream.range(1, 1 << shares.length).allMatch(set -> {
                    List<Integer> members = IntStream.range(0, shares.length)
                            .filter(each -> (set >> each & 1) == 1)
                            .boxed()
                            .toList();
                    return members.stream().mapToLong(each -> shares[each]).sum()
                            <= members.stream()
                                    .flatMap(each -> queues.get(each).limits().keySet().stream())
                                    .distinct()
                                    .mapToLong(supply -> sizes[supply])
                                    .sum();
                });
    }
}
