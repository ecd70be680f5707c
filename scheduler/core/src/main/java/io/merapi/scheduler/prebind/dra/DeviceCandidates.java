package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the devices of one node that a request could get next, and says why they are not enough. */
record DeviceCandidates(DeviceMatcher matcher, DeviceAvailability availability, List<DeviceWithSelectorCache> devices) {
    /**
     * The devices that are available to a request, in order.
     *
     * @param failure the error of a selector on the device at which the list ends, or null if the list is whole
     */
    record Available(List<ChosenDevice> choices, @Nullable String failure) {}

    /** A selector is not run on a device that is taken, so it cannot fail there. */
    Available availableFor(ClaimRequest request, DeviceRequestFacts.SubRequest subRequest) {
        var choices = new ArrayList<ChosenDevice>();
        for (DeviceWithSelectorCache device : devices) {
            ChosenDevice choice = request.choice(subRequest, device);
            if (!availability.isTaken(choice)) {
                SelectorResult result = matcher.evaluate(choice);
                if (result.failure() != null && !device.facts.hasBindingConditions()) {
                    return new Available(choices, result.failure());
                }
                if (result.matches() && obstacle(choice) == null) {
                    choices.add(choice);
                }
            }
        }
        return new Available(choices, null);
    }

    /** The devices that allocation mode All stands for. A request's capacity narrows them down as its selectors do. */
    List<ChosenDevice> allFor(ClaimRequest request, DeviceRequestFacts.SubRequest subRequest) {
        return selectedBy(request, subRequest).stream()
                .filter(choice -> choice.insufficientCapacity() == null
                        && !choice.device().facts.hasBindingConditions())
                .toList();
    }

    @Nullable
    DeviceObstacle obstacle(ChosenDevice choice) {
        DeviceObstacle lasting = matcher.obstacle(choice);
        return lasting != null ? lasting : availability.obstacle(choice);
    }

    /** False only if the request cannot be met beside the devices chosen so far. */
    boolean mayBeMet(ClaimRequest request) {
        return request.request().subRequests().stream().anyMatch(subRequest -> {
            if (subRequest.all()) {
                List<ChosenDevice> all = allFor(request, subRequest);
                return !all.isEmpty() && all.stream().allMatch(choice -> obstacle(choice) == null);
            }
            Available available = availableFor(request, subRequest);
            return available.failure() != null || mayGive(available.choices(), subRequest.count());
        });
    }

    /** False only if {@code count} of these choices for one request cannot be added to those chosen so far. */
    boolean mayGive(List<ChosenDevice> choices, long count) {
        List<ChosenDevice> possible = choices.stream()
                .filter(choice ->
                        choice.meetsConstraints(availability.chosen()) && availability.obstacle(choice) == null)
                .toList();
        return availability.mostTogether(possible) >= count
                && (possible.isEmpty()
                        || possible.getFirst().claim().spec().constraints().stream()
                                .filter(constraint -> constraint.distinct()
                                        && possible.getFirst().isConstrainedBy(constraint))
                                .allMatch(constraint -> possible.stream()
                                                .map(choice -> choice.attribute(constraint))
                                                .distinct()
                                                .count()
                                        >= count));
    }

    /**
     * Why the request is not met, as the rest of a sentence that starts with "nodes". It speaks of the last alternative
     * that has enough matching devices.
     */
    String shortageReason(ClaimRequest request) {
        String cause = "lack the devices for " + request.displayName();
        for (DeviceRequestFacts.SubRequest subRequest : request.request().subRequests()) {
            List<ChosenDevice> all = subRequest.all() ? allFor(request, subRequest) : List.of();
            List<ChosenDevice> selected = all.isEmpty() ? selectedBy(request, subRequest) : all;
            long wanted = subRequest.all() ? Math.max(1, all.size()) : subRequest.count();
            if (selected.size() >= wanted) {
                cause = wanted > DeviceAllocation.MAX_DEVICES
                        ? "have more devices for " + request.displayName() + " than a claim can hold"
                        : shortageReason(request, selected, (int) wanted);
            }
        }
        return cause;
    }

    /** Takes the devices in order, and names the obstacle that would have to go for enough of them to be left. */
    private String shortageReason(ClaimRequest request, List<ChosenDevice> selected, int wanted) {
        var obstacles = new ArrayList<DeviceObstacle>();
        int taken = 0;
        for (int i = 0; i < selected.size() && taken < wanted; i++) {
            DeviceObstacle obstacle = obstacle(selected.get(i));
            if (obstacle == null) {
                availability.choose(selected.get(i));
                taken++;
            } else {
                obstacles.add(obstacle);
            }
        }
        IntStream.range(0, taken).forEach(_ -> availability.undoLastChoice());
        if (taken < wanted) {
            obstacles.sort(Comparator.comparing(DeviceObstacle::kind).reversed());
            return obstacles.get(wanted - taken - 1).describe(request.displayName());
        }
        return request.claim().spec().constraints().isEmpty()
                ? DeviceObstacle.IN_USE.describe(request.displayName())
                : constraintReason(request.claim());
    }

    static String constraintReason(ResourceClaimFacts claim) {
        return "have too few free devices that "
                + claim.spec().constraints().stream()
                        .map(constraint ->
                                (constraint.distinct() ? "differ in " : "agree in ") + constraint.attribute())
                        .distinct()
                        .collect(Collectors.joining(" and "))
                + " for " + claim.displayName();
    }

    private List<ChosenDevice> selectedBy(ClaimRequest request, DeviceRequestFacts.SubRequest subRequest) {
        return devices.stream()
                .map(device -> request.choice(subRequest, device))
                .filter(choice -> matcher.evaluate(choice).matches())
                .toList();
    }
}
