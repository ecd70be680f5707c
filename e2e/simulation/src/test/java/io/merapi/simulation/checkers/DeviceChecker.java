package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.DeviceRules;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.random.Fault;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks that a pod is bound only with devices of its own, on its node and within its queue's capability. */
public record DeviceChecker(SimulatedCluster cluster) {
    public void start() {
        cluster.store().observe(this::checkWrite);
    }

    /**
     * Checks a planned bind. A scheduler may see a claim deallocated before it sees the claim's pod end, so only the pods
     * that have not ended count.
     */
    static void checkPlanned(
            RecordedObjects store, PodPlacements seen, ObjectView pod, ObjectView node, ObjectView queue) {
        if (DeviceRules.asked(pod.json()) == 0) {
            return;
        }
        Set<String> live = store.pods()
                .filter(other -> !other.isFinished()
                        && !(other.isTerminating() && other.node().isEmpty()))
                .map(ObjectView::uid)
                .collect(Collectors.toSet());
        PodPlacements placements = seen.filter(other -> live.contains(other.uid()));
        InvariantViolation.throwUnless(
                DeviceRules.fitsOnNode(placements, pod.json(), node), () -> pod + " overbooks the devices of " + node);
        InvariantViolation.throwUnless(
                DeviceRules.withinCapability(placements, queue.name(), List.of(pod.json())),
                () -> pod + " takes " + queue + " past its capability of devices");
    }

    /** A Binding has no fence, so one that arrives after its sender gave up on it can find the claim changed. */
    private void checkWrite(ObjectChange change) {
        ObjectView pod = change.object();
        if (pod.kind() != Pod.class
                || change.before() == null
                || pod.node().equals(change.before().node())
                || DeviceRules.asked(pod.json()) == 0
                || cluster.random().faultCounts().containsKey(Fault.LATE_REQUEST.name())) {
            return;
        }
        List<JsonNode> own = devicesOf(pod);
        InvariantViolation.throwUnless(
                own.size() == DeviceRules.asked(pod.json())
                        && own.stream()
                                .allMatch(device -> device.path("pool").asText().equals(pod.node())
                                        && !device.path("device").asText().equals("broken")),
                () -> pod + " is bound to " + pod.node() + " with the devices " + own);
        List<String> all = cluster.store()
                .pods()
                .filter(other -> other.occupiesNode() && other.node().equals(pod.node()))
                .flatMap(other -> devicesOf(other).stream())
                .map(device ->
                        device.path("device").asText() + device.path("shareID").asText())
                .toList();
        InvariantViolation.throwUnless(
                all.size() <= DeviceRules.PER_NODE && new HashSet<>(all).size() == all.size(),
                () -> "with " + pod + ", the pods of " + pod.node() + " have the devices " + all);
    }

    private List<JsonNode> devicesOf(ObjectView pod) {
        return cluster.store().all(ResourceClaim.class).stream()
                .filter(claim -> claim.status()
                        .path("reservedFor")
                        .findValuesAsText("uid")
                        .contains(pod.uid()))
                .flatMap(claim ->
                        claim.status().at("/allocation/devices/results").valueStream())
                .toList();
    }
}
