package io.merapi.scheduler.framework;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardFilter;
import io.merapi.scheduler.cards.NodeCards;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** The part of {@link Framework} that runs the {@link CardScorePlugin}s, and so chooses a pod's shared cards. */
public record CardChooser(List<CardScorePlugin> plugins) {
    /** The best cards for a pod of the gang on a node that has passed the filters. */
    public CardBooking choose(Shape pod, Gang gang, NodeInfo node) {
        if (!node.cards().serve(pod.request())) {
            return CardBooking.NONE;
        }
        List<CardBooking> options = candidates(pod, node.cards(), node.cardOptions(pod, gang));
        NodeBucket bucket = requireNonNull(node.bucket());
        CardBooking best = options.getFirst();
        double bestScore = Double.NEGATIVE_INFINITY;
        for (CardBooking option : options) {
            double score = options.size() == 1 ? 0 : score(pod, bucket, option);
            if (score > bestScore) {
                best = option;
                bestScore = score;
            }
        }
        return best;
    }

    /**
     * The cards that leave the most room for the gang's other pods, whatever the policy and the scores say. Three pods
     * that each need half of two cards fit on three cards only in this way.
     */
    public static CardBooking roomiest(Shape pod, Gang gang, NodeInfo node) {
        return Collections.max(
                node.cardOptions(pod, gang),
                Comparator.<CardBooking>comparingInt(
                                option -> node.cards().plus(option, 1).copies(pod.request(), pod.cards()))
                        .thenComparingLong(node.cards()::freeVgpuMemory));
    }

    /** See {@link CardScorePlugin#version}. */
    public long version(Shape pod) {
        long sum = 0;
        for (int position = 0; position < plugins.size(); position++) {
            sum += plugins.get(position).version(pod);
        }
        return sum;
    }

    /** The score of the best cards on these nodes, which the pod must fit on. */
    double bestScore(Shape pod, NodeBucket nodes) {
        if (plugins.isEmpty()) {
            return 0;
        }
        double best = Double.NEGATIVE_INFINITY;
        for (CardBooking option :
                candidates(pod, nodes.capacity().cards(), nodes.capacity().cardOptions(pod, CardFilter.ANY))) {
            best = Math.max(best, score(pod, nodes, option));
        }
        return best;
    }

    /** A policy of deviceshare leaves the plugins no choice of cards, so their scores only choose the node. */
    private static List<CardBooking> candidates(Shape pod, NodeCards cards, List<CardBooking> options) {
        return options.size() > 1 && cards.followPolicy(pod.request()) ? options.subList(0, 1) : options;
    }

    private double score(Shape pod, NodeBucket nodes, CardBooking booking) {
        double sum = 0;
        for (CardScorePlugin plugin : plugins) {
            sum += plugin.score(pod, nodes, booking);
        }
        return sum;
    }
}
