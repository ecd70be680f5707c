package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.simulation.objects.ObjectView;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Volcano's vGPU contract, read from the raw objects. Every simulated card has the same size. */
public final class VgpuRules {
    public static final String NUMBER = "volcano.sh/vgpu-number";
    public static final String MEMORY = "volcano.sh/vgpu-memory";
    public static final String PERCENTAGE = "volcano.sh/vgpu-memory-percentage";
    public static final String CORES = "volcano.sh/vgpu-cores";
    public static final String LEDGER = "volcano.sh/vgpu-ids-new";

    private static final String REGISTER = "volcano.sh/node-vgpu-register";
    private static final int CARD_MEMORY = 1000;
    private static final int SLOTS = 4;
    private static final int CARDS = 2;

    private VgpuRules() {}

    public static void addCards(ObjectNode node) {
        node.withObject("/metadata/annotations")
                .put(
                        REGISTER,
                        cards(node)
                                .map(uuid -> "%s,%d,%d,NVIDIA-A10,true,hami-core:".formatted(uuid, SLOTS, CARD_MEMORY))
                                .collect(Collectors.joining()));
        node.withObject("/status/allocatable")
                .put(NUMBER, "" + CARDS * SLOTS)
                .put(MEMORY, "" + CARDS * CARD_MEMORY)
                .put(CORES, "" + CARDS * 100);
    }

    private static Stream<String> cards(JsonNode node) {
        return IntStream.range(0, CARDS)
                .mapToObj(card -> node.at("/metadata/name").asText() + "-gpu" + card);
    }

    public static boolean asks(JsonNode pod) {
        return requested(pod, NUMBER) > 0;
    }

    private static int requested(JsonNode pod, String resource) {
        return pod.path("spec")
                .path("containers")
                .path(0)
                .path("resources")
                .path("requests")
                .path(resource)
                .asInt();
    }

    private static int memoryOnEachCard(JsonNode pod) {
        int percentage = requested(pod, PERCENTAGE);
        return percentage > 0
                ? CARD_MEMORY * percentage / 100
                : requested(pod, MEMORY) > 0 ? requested(pod, MEMORY) : CARD_MEMORY;
    }

    private static String ledgerOf(JsonNode pod) {
        return pod.path("metadata").path("annotations").path(LEDGER).asText();
    }

    /** Whether the pod certainly fits on the node's cards. A pod whose ledger is not written yet may be on any. */
    static boolean surelyFits(PodPlacements placements, JsonNode pod, ObjectView node) {
        return !asks(pod)
                || (!node.annotation(REGISTER).isEmpty()
                        && cards(node.json())
                                        .filter(card -> fitsBeside(
                                                pod,
                                                podsOn(placements, node)
                                                        .filter(other ->
                                                                ledgerOf(other).isEmpty()
                                                                        || ledgerOf(other)
                                                                                .contains(card + ","))
                                                        .toList()))
                                        .count()
                                >= requested(pod, NUMBER));
    }

    private static Stream<JsonNode> podsOn(PodPlacements placements, ObjectView node) {
        return placements.placed().stream()
                .filter(other -> other.node().equals(node.name()) && asks(other.pod()))
                .map(PodPlacements.PlacedPod::pod);
    }

    private static boolean fitsBeside(JsonNode pod, List<JsonNode> others) {
        int cores = others.stream().mapToInt(other -> requested(other, CORES)).sum();
        return others.size() < SLOTS
                && others.stream().mapToInt(VgpuRules::memoryOnEachCard).sum() + memoryOnEachCard(pod) <= CARD_MEMORY
                && cores + Math.max(1, requested(pod, CORES)) <= 100;
    }

    /** Whether a bound pod still waits for its device plugin, so that others may be waiting for their turn. */
    public static boolean hasUnservedPod(PodPlacements placements) {
        return placements.placed().stream().anyMatch(placed -> asks(placed.pod()) && isUnserved(placed.pod()));
    }

    private static boolean isUnserved(JsonNode pod) {
        return !pod.at("/metadata/annotations")
                .path("volcano.sh/bind-phase")
                .asText()
                .matches("success|failed");
    }

    /** What is wrong with giving the pod the cards of this ledger, if anything is. */
    public static Optional<String> wrongCards(PodPlacements placements, JsonNode pod, ObjectView node, String ledger) {
        String amounts = ",NVIDIA,%d,%d:".formatted(memoryOnEachCard(pod), requested(pod, CORES));
        List<String> given = cards(node.json())
                .filter(card -> ledger.contains(card + amounts))
                .toList();
        if (given.size() != requested(pod, NUMBER)) {
            return Optional.of("not the cards that it asked for");
        }
        if (podsOn(placements, node).anyMatch(VgpuRules::isUnserved)) {
            return Optional.of("while another pod waits for the device plugin");
        }
        return given.stream()
                .filter(card -> !fitsBeside(
                        pod,
                        podsOn(placements, node)
                                .filter(other -> ledgerOf(other).contains(card + ","))
                                .toList()))
                .findFirst()
                .map(card -> "which overbooks " + card);
    }

    /** Whether the queue and its ancestors stay within their vGPU memory, counted over all cards, with more pods. */
    public static boolean withinCapability(PodPlacements placements, String queue, List<JsonNode> more) {
        return placements.queueAndAncestors(queue).stream()
                .filter(each -> each.spec().path("capability").hasNonNull(MEMORY))
                .allMatch(each -> Stream.concat(
                                        more.stream(),
                                        placements.placed().stream()
                                                .filter(pod -> placements
                                                        .queueAndAncestors(pod.queue())
                                                        .contains(each))
                                                .map(PodPlacements.PlacedPod::pod))
                                .mapToInt(pod -> requested(pod, NUMBER) * memoryOnEachCard(pod))
                                .sum()
                        <= each.spec().path("capability").path(MEMORY).asInt());
    }
}
