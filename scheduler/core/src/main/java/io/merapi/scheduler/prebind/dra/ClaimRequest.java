package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.util.stream.Collectors;

/** One device request, and the claim that it belongs to. */
record ClaimRequest(ResourceClaimFacts claim, DeviceRequestFacts request) {
    ChosenDevice choice(DeviceRequestFacts.SubRequest subRequest, DeviceWithSelectorCache device) {
        return new ChosenDevice(claim, request, subRequest, device);
    }

    /** Names the request, its claim and the classes that it asks for. */
    String displayName() {
        return ResourceClaimValidator.requestName(claim, request.name())
                + request.subRequests().stream()
                        .map(DeviceRequestFacts.SubRequest::deviceClass)
                        .distinct()
                        .collect(Collectors.joining(" or ", " (DeviceClass ", ")"));
    }
}
