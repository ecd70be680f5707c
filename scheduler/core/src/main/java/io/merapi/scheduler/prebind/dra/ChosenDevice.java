package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.CapacityFacts;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device that the allocator has chosen, or is considering, for one request of a claim. */
record ChosenDevice(
        ResourceClaimFacts claim,
        DeviceRequestFacts request,
        DeviceRequestFacts.SubRequest subRequest,
        DeviceWithSelectorCache device) {

    DeviceId id() {
        return device.facts.id();
    }

    boolean isFor(ResourceClaimFacts other) {
        return claim.ref().equals(other.ref());
    }

    boolean isConstrainedBy(ResourceClaimFacts.AttributeConstraint constraint) {
        return request.isAmong(constraint.requests(), subRequest);
    }

    @Nullable
    Object attribute(ResourceClaimFacts.AttributeConstraint constraint) {
        Object value = device.facts.attributes().get(constraint.attribute());
        return value instanceof DeviceFacts.UnknownAttributeType ? null : value;
    }

    /** Whether the claim's constraints hold for this device beside those chosen before. */
    boolean meetsConstraints(List<ChosenDevice> chosen) {
        for (ResourceClaimFacts.AttributeConstraint constraint : claim.spec().constraints()) {
            if (!isConstrainedBy(constraint)) {
                continue;
            }
            Object value = attribute(constraint);
            if (value == null
                    || chosen.stream()
                            .anyMatch(other -> other.isFor(claim)
                                    && other.isConstrainedBy(constraint)
                                    && value.equals(other.attribute(constraint)) == constraint.distinct())) {
                return false;
            }
        }
        return true;
    }

    /** The name of a capacity of which even the unused device cannot give what the request needs, or null. */
    @Nullable
    String insufficientCapacity() {
        for (Map.Entry<String, BigDecimal> asked : subRequest.capacity().entrySet()) {
            CapacityFacts capacity = device.facts.capacity().get(id().qualified(asked.getKey()));
            if (capacity == null || capacity.value().compareTo(asked.getValue()) < 0) {
                return asked.getKey();
            }
        }
        if (device.facts.allowsMultipleAllocations()) {
            for (CapacityFacts capacity : device.facts.capacity().values()) {
                if (consumed(capacity) == null) {
                    return capacity.name();
                }
            }
        }
        return null;
    }

    /** The entry of the allocation. A share consumes some of every capacity, also of those that it does not name. */
    AllocatedDevice result() {
        boolean shared = device.facts.allowsMultipleAllocations();
        var consumed = new LinkedHashMap<String, BigDecimal>();
        if (shared && !subRequest.adminAccess()) {
            device.facts
                    .capacity()
                    .values()
                    .forEach(capacity -> consumed.put(capacity.name(), requireNonNull(consumed(capacity))));
        }
        return new AllocatedDevice(subRequest.name(), id(), subRequest.adminAccess(), shared, consumed);
    }

    /** What a share consumes of one capacity. Null only if there is an {@link #insufficientCapacity}. */
    @Nullable
    BigDecimal consumed(CapacityFacts capacity) {
        String name = id().qualified(capacity.name());
        return capacity.consumedBy(subRequest.capacity().entrySet().stream()
                .filter(asked -> id().qualified(asked.getKey()).equals(name))
                .map(Map.Entry::getValue)
                .max(Comparator.naturalOrder())
                .orElse(null));
    }
}
