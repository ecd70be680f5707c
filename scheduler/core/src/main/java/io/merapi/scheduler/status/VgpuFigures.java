package io.merapi.scheduler.status;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.List;

/**
 * What bound pods use of the vGPU cards, for the metrics endpoint. Memory is in the device plugin's unit. At most 5,000
 * cards and 5,000 parts of cards are listed, so that the number of series stays bounded.
 */
public record VgpuFigures(List<Card> cards, List<PodOnCard> pods) {
    private static final int MAX_LISTED = 5_000;

    public record Card(String node, String uuid, long memoryLimit, int users, long memory, int cores) {}

    /** A pod has one for each of its containers that uses the card. */
    public record PodOnCard(String node, String uuid, String pod, long memory, int cores) {}

    static VgpuFigures of(ClusterCache cache) {
        List<Card> cards = new ArrayList<>();
        List<PodOnCard> pods = new ArrayList<>();
        cache.nodes()
                .all()
                .filter(node -> !node.facts().vgpu().cards().isEmpty())
                .takeWhile(_ -> cards.size() < MAX_LISTED)
                .forEach(node -> {
                    List<PodOnCard> onNode = podsOn(node, cache.resources());
                    node.facts().vgpu().cards().forEach(card -> cards.add(figures(node, card, onNode)));
                    pods.addAll(onNode.subList(0, Math.min(onNode.size(), MAX_LISTED - pods.size())));
                });
        return new VgpuFigures(cards.stream().limit(MAX_LISTED).toList(), pods);
    }

    private static List<PodOnCard> podsOn(NodeInfo node, ResourceIndex resources) {
        List<PodOnCard> pods = new ArrayList<>();
        for (Assignment assignment : node.assignments()) {
            PodInfo pod = assignment.pod();
            for (CardBooking.Part part : assignment.booking().parts()) {
                if (pod != null
                        && assignment.state() == Assignment.State.BOUND
                        && resources.isVgpuNumber(part.resource())) {
                    pods.add(new PodOnCard(
                            node.name(),
                            node.facts().vgpu().cards().get(part.card()).uuid(),
                            pod.ref().name(),
                            part.memory(),
                            part.cores()));
                }
            }
        }
        return pods;
    }

    private static Card figures(NodeInfo node, VgpuCard card, List<PodOnCard> onNode) {
        List<PodOnCard> users =
                onNode.stream().filter(pod -> pod.uuid().equals(card.uuid())).toList();
        return new Card(
                node.name(),
                card.uuid(),
                card.memory(),
                users.size(),
                users.stream().mapToLong(PodOnCard::memory).sum(),
                users.stream().mapToInt(PodOnCard::cores).sum());
    }
}
