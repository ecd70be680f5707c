package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import org.jspecify.annotations.Nullable;

/** A device that the allocator has chosen for one request of a claim. */
record ChosenDevice(
        ResourceClaimFacts claim,
        DeviceRequestFacts request,
        DeviceRequestFacts.SubRequest subRequest,
        DeviceWithSelectorCache device) {
    boolean isFor(ResourceClaimFacts other) {
        return claim.ref().equals(other.ref());
    }

    boolean isConstrainedBy(ResourceClaimFacts.MatchAttributeConstraint constraint) {
        return request.isAmong(constraint.requests(), subRequest);
    }

    @Nullable
    Object attribute(ResourceClaimFacts.MatchAttributeConstraint constraint) {
        Object value = device.facts.attributes().get(constraint.attribute());
        return value instanceof DeviceFacts.UnknownAttributeType ? null : value;
    }
}
