package io.merapi.scheduler.devices;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

/** Counts devices from the stored claims and pods alone. It shares no code with the scheduler. Each check returns its violations. */
record DeviceInvariants(SchedulerFixture cluster) {
    List<String> check(StoreEvent event) {
        StoredObject object = event.object();
        if (event.author() != Author.SCHEDULER || event.deleted()) {
            return List.of();
        }
        if (object.kind() == ResourceClaim.class) {
            return devicesAllocatedTwice();
        }
        return object.kind() == Pod.class
                        && !object.nodeName().equals(event.before().nodeName())
                ? checkBind(object)
                : List.of();
    }

    private List<String> devicesAllocatedTwice() {
        var seen = new HashSet<String>();
        return cluster.objects(ResourceClaim.class).stream()
                .flatMap(DeviceInvariants::results)
                .filter(result ->
                        !result.has("shareID") && !result.path("adminAccess").asBoolean())
                .map(result -> result.path("driver").asText() + "/"
                        + result.path("pool").asText() + "/"
                        + result.path("device").asText())
                .filter(device -> !seen.add(device))
                .map(device -> device + " is allocated twice")
                .toList();
    }

    private List<String> checkBind(StoredObject pod) {
        var violations = new ArrayList<String>();
        List<StoredObject> claims = claimsOf(pod);
        if (claims.size() != pod.spec().path("resourceClaims").size()) {
            violations.add(pod + " was bound without all its claims reserved for it");
        }
        if (claims.stream()
                .flatMap(DeviceInvariants::results)
                .anyMatch(result -> !List.of("network", pod.nodeName())
                        .contains(result.path("pool").asText()))) {
            violations.add(pod + " was bound to a node that lacks its devices");
        }
        QueueWrapper queue = cluster.queue(cluster.pod(pod.name()).job.queue);
        claims.stream().flatMap(DeviceInvariants::resources).distinct().forEach(resource -> {
            if (usedBy(queue.name, resource) > queue.capability.getOrDefault(resource, Long.MAX_VALUE)) {
                violations.add(pod + " took its queue past its capability in " + resource);
            }
        });
        return violations;
    }

    /** How many devices of a class the claims of the queue's pods have. */
    long usedBy(String queue, String resource) {
        return cluster.objects(Pod.class).stream()
                .filter(pod -> pod.occupiesNode() && queue.equals(pod.annotation("merapi.io/bound-queue")))
                .flatMap(pod -> claimsOf(pod).stream())
                .distinct()
                .flatMap(DeviceInvariants::resources)
                .filter(resource::equals)
                .count();
    }

    /** How many of the node's devices of one driver are allocated. */
    long allocatedOn(String node, String driver) {
        return cluster.objects(ResourceClaim.class).stream()
                .flatMap(DeviceInvariants::results)
                .filter(result -> result.path("pool").asText().equals(node)
                        && result.path("driver").asText().equals(driver))
                .count();
    }

    private List<StoredObject> claimsOf(StoredObject pod) {
        return cluster.objects(ResourceClaim.class).stream()
                .filter(claim -> claim.status()
                        .path("reservedFor")
                        .findValuesAsText("uid")
                        .contains(pod.uid()))
                .toList();
    }

    private static Stream<JsonNode> results(StoredObject claim) {
        return claim.status().at("/allocation/devices/results").valueStream();
    }

    /** Each driver of the tests has one class. */
    private static Stream<String> resources(StoredObject claim) {
        return results(claim)
                .filter(result -> !result.path("adminAccess").asBoolean())
                .map(result -> result.path("driver").asText().equals(DeviceCluster.NVIDIA)
                        ? DeviceCluster.GPU
                        : DeviceCluster.FPGA);
    }
}
