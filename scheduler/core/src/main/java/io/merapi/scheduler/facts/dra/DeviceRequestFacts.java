package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceSelector;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceSubRequest;
import io.fabric8.kubernetes.api.model.resource.v1.ExactDeviceRequest;
import io.merapi.api.WireValues;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request of a ResourceClaim. It is satisfied by the first subrequest that can be. An {@code exactly} request is
 * stored as a single subrequest.
 */
public record DeviceRequestFacts(String name, List<SubRequest> subRequests) {
    /**
     * One alternative of a request.
     *
     * @param name as in allocation results: {@code request} or {@code request/subrequest}
     * @param all whether it asks for every matching device, whatever the count
     * @param adminAccess whether it only monitors, so that the devices need not be free and stay free for others
     * @param capacity the amounts that it needs of each device, by names that may lack a domain
     * @param unsupported a feature that it uses and this scheduler lacks, or empty
     */
    public record SubRequest(
            String name,
            String deviceClass,
            List<String> selectors,
            boolean all,
            long count,
            boolean adminAccess,
            Map<String, BigDecimal> capacity,
            List<DeviceTolerationFacts> tolerations,
            String unsupported) {}

    /** Stands for a selector that is not written in CEL. */
    public static final String UNKNOWN_SELECTOR = "";

    static DeviceRequestFacts of(DeviceRequest request) {
        String name = WireValues.textOr(request.getName(), "");
        ExactDeviceRequest exact = request.getExactly();
        if (exact == null) {
            return new DeviceRequestFacts(
                    name,
                    WireValues.listOrEmpty(request.getFirstAvailable()).stream()
                            .map(alternative -> subRequest(name + "/" + alternative.getName(), alternative, false))
                            .toList());
        }
        var only = new DeviceSubRequest();
        only.setDeviceClassName(exact.getDeviceClassName());
        only.setSelectors(exact.getSelectors());
        only.setAllocationMode(exact.getAllocationMode());
        only.setCount(exact.getCount());
        only.setCapacity(exact.getCapacity());
        only.setTolerations(exact.getTolerations());
        return new DeviceRequestFacts(
                name, List.of(subRequest(name, only, Boolean.TRUE.equals(exact.getAdminAccess()))));
    }

    static List<String> expressions(@Nullable List<DeviceSelector> selectors) {
        return WireValues.listOrEmpty(selectors).stream()
                .map(selector -> selector.getCel() == null
                        ? UNKNOWN_SELECTOR
                        : WireValues.textOr(selector.getCel().getExpression(), UNKNOWN_SELECTOR))
                .toList();
    }

    private static SubRequest subRequest(String name, DeviceSubRequest request, boolean adminAccess) {
        String mode = WireValues.textOr(request.getAllocationMode(), "ExactCount");
        Map<String, Quantity> capacity = WireValues.mapOrEmpty(
                request.getCapacity() == null ? null : request.getCapacity().getRequests());
        String unsupported = "";
        if (!mode.equals("ExactCount") && !mode.equals("All")) {
            unsupported = "allocationMode " + WireValues.quote(mode);
        } else if (!capacity.values().stream().allMatch(DeviceAmounts::isInRange)) {
            unsupported = "an amount of capacity that is negative, or 8Ei or more";
        }
        return new SubRequest(
                name,
                WireValues.textOr(request.getDeviceClassName(), ""),
                expressions(request.getSelectors()),
                mode.equals("All"),
                Math.max(1, requireNonNullElse(request.getCount(), 1L)),
                adminAccess,
                DeviceAmounts.of(capacity),
                WireValues.listOrEmpty(request.getTolerations()).stream()
                        .map(DeviceTolerationFacts::of)
                        .toList(),
                unsupported);
    }

    /**
     * Whether the {@code requests} list of a constraint or a configuration covers this subrequest. An empty list covers
     * all.
     */
    public boolean isAmong(List<String> requests, SubRequest subRequest) {
        return requests.isEmpty() || requests.contains(name) || requests.contains(subRequest.name());
    }

    /** The fewest devices that can meet it. */
    public long minDevices() {
        return subRequests.stream()
                .mapToLong(subRequest -> subRequest.all() ? 1 : subRequest.count())
                .min()
                .orElse(0);
    }
}
