package io.merapi.scheduler.prebind.dra;

import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.ClaimLedger.ClaimProblem;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the problems that keep a ResourceClaim from being allocated on any node, such as a missing DeviceClass or an
 * unsupported feature.
 */
record ResourceClaimValidator(Map<String, DeviceClassFacts> classes, CompiledSelectorCache selectors) {
    static final ClaimProblem API_NOT_SERVED = new ClaimProblem(
            "the cluster does not serve " + DraApiFacts.API_VERSION
                    + ", the API for ResourceClaims in Kubernetes 1.34 and later",
            true);

    @Nullable
    ClaimProblem findProblem(ResourceClaimFacts claim) {
        long minDevices = 0;
        for (DeviceRequestFacts deviceRequest : claim.spec().requests()) {
            if (deviceRequest.subRequests().isEmpty()) {
                return unsupported(requestName(claim, deviceRequest.name()), "an unknown kind of request");
            }
            for (DeviceRequestFacts.SubRequest subRequest : deviceRequest.subRequests()) {
                ClaimProblem problem = findProblem(claim, subRequest);
                if (problem != null) {
                    return problem;
                }
            }
            minDevices += Math.min(deviceRequest.minDevices(), Integer.MAX_VALUE);
        }
        if (minDevices > DeviceAllocation.MAX_DEVICES) {
            return new ClaimProblem(
                    claim.displayName() + " asks for more than the " + DeviceAllocation.MAX_DEVICES
                            + " devices that a claim can have",
                    false);
        }
        boolean unknown = claim.spec().constraints().stream()
                .anyMatch(constraint -> constraint.attribute().isEmpty());
        return unknown
                ? unsupported(claim.displayName(), "a constraint other than matchAttribute and distinctAttribute")
                : null;
    }

    private @Nullable ClaimProblem findProblem(ResourceClaimFacts claim, DeviceRequestFacts.SubRequest subRequest) {
        String request = requestName(claim, subRequest.name());
        if (!subRequest.unsupported().isEmpty()) {
            return unsupported(request, subRequest.unsupported());
        }
        DeviceClassFacts deviceClass = classes.get(subRequest.deviceClass());
        if (deviceClass == null) {
            return new ClaimProblem(
                    request + " needs DeviceClass " + subRequest.deviceClass() + ", which does not exist", false);
        }
        ClaimProblem ofClass = findProblem("DeviceClass " + subRequest.deviceClass(), deviceClass.selectors());
        return ofClass != null ? ofClass : findProblem(request, subRequest.selectors());
    }

    private @Nullable ClaimProblem findProblem(String owner, List<String> expressions) {
        for (String expression : expressions) {
            if (expression.equals(DeviceRequestFacts.UNKNOWN_SELECTOR)) {
                return unsupported(owner, "a selector that is not CEL");
            }
            if (selectors.compiled(expression) instanceof CompiledSelectorCache.InvalidSelector invalid) {
                return new ClaimProblem(selectorError(expression, owner, invalid.cause()), invalid.unsupported());
            }
        }
        return null;
    }

    static String requestName(ResourceClaimFacts claim, String request) {
        return "request " + request + " of " + claim.displayName();
    }

    static String selectorError(String expression, String owner, String cause) {
        return "selector " + WireValues.quote(expression) + " of " + owner + " " + cause;
    }

    static ClaimProblem unsupported(String subject, String feature) {
        return new ClaimProblem(subject + " uses " + feature + ", which this scheduler does not support", true);
    }
}
