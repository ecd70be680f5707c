package io.merapi.bench.core;

import io.merapi.bench.core.OpenbTrace.TraceNode;
import io.merapi.bench.core.OpenbTrace.TracePod;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The packing experiment's own record of what is free. It shares no code with the scheduler, and throws if a placement
 * overbooks a card, CPU or memory, or if a pod is dropped although it fits.
 */
final class PackingLedger {
    /** A node, and the positions of the cards that a pod gets there. */
    record Placement(String node, List<Integer> cards) {}

    /** What is free on one node. */
    static final class FreeNode {
        final TraceNode node;
        private final int[] cards;
        private long cpu;
        private long memory;

        private FreeNode(TraceNode node) {
            this.node = node;
            this.cards = new int[node.cards()];
            this.cpu = node.cpu();
            this.memory = node.memory();
            Arrays.fill(cards, OpenbTrace.WHOLE_CARD);
        }

        long cpu() {
            return cpu;
        }

        long gpus() {
            long sum = 0;
            for (int card : cards) {
                sum += card;
            }
            return sum;
        }

        boolean fits(TracePod pod) {
            int withRoom = 0;
            for (int card : cards) {
                withRoom += card >= pod.share() ? 1 : 0;
            }
            return withRoom >= pod.cards()
                    && pod.cpu() <= cpu
                    && pod.memory() <= memory
                    && (pod.models().isEmpty() || pod.models().contains(node.model()));
        }

        List<Integer> fullestCardsFor(TracePod pod) {
            return IntStream.range(0, cards.length)
                    .filter(card -> cards[card] >= pod.share())
                    .boxed()
                    .sorted(Comparator.comparingInt(card -> cards[card]))
                    .limit(pod.cards())
                    .toList();
        }
    }

    private final Map<String, FreeNode> nodes = new LinkedHashMap<>();
    private long allocated;

    PackingLedger(List<TraceNode> nodes) {
        nodes.forEach(node -> this.nodes.put(node.name(), new FreeNode(node)));
    }

    Collection<FreeNode> nodes() {
        return nodes.values();
    }

    /** In thousandths of a card. */
    long allocatedGpus() {
        return allocated;
    }

    void place(TracePod pod, Placement placement) {
        FreeNode free = nodes.get(placement.node());
        if (free == null
                || !free.fits(pod)
                || placement.cards().size() != pod.cards()
                || Set.copyOf(placement.cards()).size() != pod.cards()
                || placement.cards().stream()
                        .anyMatch(card -> card < 0 || card >= free.cards.length || free.cards[card] < pod.share())) {
            throw new IllegalStateException(pod + " does not fit at " + placement);
        }
        free.cpu -= pod.cpu();
        free.memory -= pod.memory();
        placement.cards().forEach(card -> free.cards[card] -= pod.share());
        allocated += pod.gpus();
    }

    /** A scheduler could raise its figure by dropping the pods that pack badly, so that is a failure too. */
    void drop(TracePod pod) {
        for (FreeNode free : nodes.values()) {
            if (free.fits(pod)) {
                throw new IllegalStateException(pod + " was not placed, although it fits on " + free.node.name());
            }
        }
    }
}
