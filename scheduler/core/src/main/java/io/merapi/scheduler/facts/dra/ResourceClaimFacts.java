package io.merapi.scheduler.facts.dra;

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
import io.merapi.api.WireValues;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A ResourceClaim.
 *
 * @param owner the UID of its controlling owner, or empty
 * @param consumers what it is reserved for, by UID
 */
public record ResourceClaimFacts(
        ObjectRef ref,
        String version,
        String owner,
        boolean deleting,
        List<String> finalizers,
        ClaimSpec spec,
        @Nullable DeviceAllocation allocation,
        Map<String, Consumer> consumers)
        implements DraFacts {
    /** Marks a claim that a scheduler allocated, and that may be deallocated once nothing uses it. */
    public static final String FINALIZER = "resource.kubernetes.io/delete-protection";

    /** The API's limit on {@code reservedFor}. */
    public static final int MAX_CONSUMERS = 256;

    /** The claim's {@code spec.devices}. */
    public record ClaimSpec(
            List<DeviceRequestFacts> requests, List<AttributeConstraint> constraints, List<DriverConfig> config) {}

    /**
     * The devices of these requests must all have an attribute: with different values if {@code distinct}, and else
     * with the same value. For an unknown kind of constraint, the attribute is empty.
     */
    public record AttributeConstraint(List<String> requests, String attribute, boolean distinct) {}

    /** Opaque configuration for the driver, and the requests that it applies to. */
    public record DriverConfig(List<String> requests, JsonNode content) {}

    /** One entry of {@code status.reservedFor}. */
    public record Consumer(String apiGroup, String resource, String name, String uid) {
        public static Consumer of(ObjectRef pod) {
            return new Consumer("", "pods", pod.name(), pod.uid());
        }
    }

    public static ResourceClaimFacts of(ResourceClaim claim) {
        ObjectMeta metadata = claim.getMetadata();
        ResourceClaimStatus status = requireNonNullElse(claim.getStatus(), new ResourceClaimStatus());
        var consumers = new LinkedHashMap<String, Consumer>();
        WireValues.listOrEmpty(status.getReservedFor()).stream()
                .map(user -> new Consumer(
                        WireValues.textOr(user.getApiGroup(), ""),
                        WireValues.textOr(user.getResource(), ""),
                        WireValues.textOr(user.getName(), ""),
                        WireValues.textOr(user.getUid(), "")))
                .forEach(consumer -> consumers.put(consumer.uid(), consumer));
        return new ResourceClaimFacts(
                ObjectRef.of(metadata),
                WireValues.textOr(metadata.getResourceVersion(), ""),
                Owners.controllerOf(metadata).map(OwnerReference::getUid).orElse(""),
                metadata.getDeletionTimestamp() != null,
                WireValues.listOrEmpty(metadata.getFinalizers()),
                specOf(requireNonNullElse(
                        claim.getSpec() == null ? null : claim.getSpec().getDevices(), new DeviceClaim())),
                status.getAllocation() == null ? null : DeviceAllocation.of(status.getAllocation()),
                WireValues.mapOrEmpty(consumers));
    }

    static ClaimSpec specOf(DeviceClaim devices) {
        return new ClaimSpec(
                WireValues.listOrEmpty(devices.getRequests()).stream()
                        .map(DeviceRequestFacts::of)
                        .toList(),
                WireValues.listOrEmpty(devices.getConstraints()).stream()
                        .map(constraint -> new AttributeConstraint(
                                WireValues.listOrEmpty(constraint.getRequests()),
                                WireValues.textOr(
                                        constraint.getMatchAttribute(),
                                        WireValues.textOr(constraint.getDistinctAttribute(), "")),
                                constraint.getMatchAttribute() == null))
                        .toList(),
                WireValues.listOrEmpty(devices.getConfig()).stream()
                        .map(config -> new DriverConfig(
                                WireValues.listOrEmpty(config.getRequests()), Json.MAPPER.valueToTree(config)))
                        .toList());
    }

    public boolean hasFinalizer() {
        return finalizers.contains(FINALIZER);
    }

    public boolean hasNoConsumerBut(String pod) {
        return consumers.isEmpty() || (consumers.size() == 1 && consumers.containsKey(pod));
    }

    public ResourceClaimFacts withVersion(String other) {
        return new ResourceClaimFacts(ref, other, owner, deleting, finalizers, spec, allocation, consumers);
    }

    /** Whether kube-controller-manager will leave it unallocated once the pods with certain UIDs have gone. */
    public boolean isDeallocatedWithout(Predicate<String> pods) {
        return allocation == null
                || (hasFinalizer()
                        && !consumers.isEmpty()
                        && consumers.values().stream()
                                .allMatch(consumer -> consumer.resource().equals("pods") && pods.test(consumer.uid())));
    }

    /** The same claim, with one alternative of a {@code firstAvailable} request left out. */
    public ResourceClaimFacts without(DeviceRequestFacts.SubRequest alternative) {
        List<DeviceRequestFacts> requests = spec.requests().stream()
                .map(request -> new DeviceRequestFacts(
                        request.name(),
                        request.subRequests().stream()
                                .filter(each -> !each.equals(alternative))
                                .toList()))
                .toList();
        return new ResourceClaimFacts(
                ref,
                version,
                owner,
                deleting,
                finalizers,
                new ClaimSpec(requests, spec.constraints(), spec.config()),
                allocation,
                consumers);
    }

    /** Whether it is no object, but the claim that a template will give to a pod that does not exist yet. */
    public boolean standsForTemplate() {
        return ref.uid().startsWith(ResourceClaimTemplateFacts.UID_PREFIX);
    }

    public String displayName() {
        return (standsForTemplate() ? "ResourceClaimTemplate " : "ResourceClaim ") + ref.name();
    }
}
