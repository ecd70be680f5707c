package io.merapi.scheduler.devices;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimStatus;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A ResourceClaim.
 *
 * @param owner the UID of its controlling owner, or empty
 * @param consumers what it is reserved for, by UID
 */
record ClaimFact(
        ObjectRef ref,
        String version,
        String owner,
        boolean deleting,
        List<String> finalizers,
        Spec spec,
        @Nullable Allocation allocation,
        Map<String, Consumer> consumers)
        implements DeviceFact {
    /** Marks a claim that a scheduler allocated, and that may be deallocated once nothing uses it. */
    static final String FINALIZER = "resource.kubernetes.io/delete-protection";

    /** The API's limit on {@code reservedFor}. */
    static final int MAX_CONSUMERS = 256;

    record Spec(List<Demand> demands, List<Match> matches, List<Config> config) {}

    /** The devices of these requests must agree in an attribute. It is empty in a constraint of any other kind. */
    record Match(List<String> requests, String attribute) {}

    record Config(List<String> requests, JsonNode content) {}

    record Consumer(String apiGroup, String resource, String name, String uid) {
        static Consumer of(ObjectRef pod) {
            return new Consumer("", "pods", pod.name(), pod.uid());
        }
    }

    static ClaimFact of(ResourceClaim claim) {
        ObjectMeta metadata = claim.getMetadata();
        ResourceClaimStatus status = requireNonNullElse(claim.getStatus(), new ResourceClaimStatus());
        var consumers = new LinkedHashMap<String, Consumer>();
        Wire.list(status.getReservedFor()).stream()
                .map(user -> new Consumer(
                        Wire.text(user.getApiGroup(), ""),
                        Wire.text(user.getResource(), ""),
                        Wire.text(user.getName(), ""),
                        Wire.text(user.getUid(), "")))
                .forEach(consumer -> consumers.put(consumer.uid(), consumer));
        return new ClaimFact(
                ObjectRef.of(metadata),
                Wire.text(metadata.getResourceVersion(), ""),
                Owners.controllerOf(metadata).map(OwnerReference::getUid).orElse(""),
                metadata.getDeletionTimestamp() != null,
                Wire.list(metadata.getFinalizers()),
                specOf(requireNonNullElse(
                        claim.getSpec() == null ? null : claim.getSpec().getDevices(), new DeviceClaim())),
                status.getAllocation() == null ? null : Allocation.of(status.getAllocation()),
                Wire.map(consumers));
    }

    private static Spec specOf(DeviceClaim devices) {
        return new Spec(
                Wire.list(devices.getRequests()).stream().map(Demand::of).toList(),
                Wire.list(devices.getConstraints()).stream()
                        .map(constraint -> new Match(
                                Wire.list(constraint.getRequests()), Wire.text(constraint.getMatchAttribute(), "")))
                        .toList(),
                Wire.list(devices.getConfig()).stream()
                        .map(config -> new Config(Wire.list(config.getRequests()), Json.MAPPER.valueToTree(config)))
                        .toList());
    }

    boolean isProtected() {
        return finalizers.contains(FINALIZER);
    }

    boolean servesNoneBut(String pod) {
        return consumers.isEmpty() || (consumers.size() == 1 && consumers.containsKey(pod));
    }

    ClaimFact atVersion(String other) {
        return new ClaimFact(ref, other, owner, deleting, finalizers, spec, allocation, consumers);
    }

    /** For messages. */
    String title() {
        return "ResourceClaim " + ref.name();
    }
}
