package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceAmounts;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceNodeSelector;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An allocation that this scheduler has decided on, whether or not it has been written yet.
 *
 * @param claim the claim at the time of the decision, with any allocation that must be removed first
 * @param pod the UID of the pod that it was first made for
 */
record PendingAllocation(
        DeviceAllocation allocation,
        ResourceClaimFacts claim,
        List<ChosenDevice> chosen,
        Map<String, DeviceClassFacts> classes,
        DeviceMatcher matcher,
        String pod) {
    static PendingAllocation of(
            ResourceClaimFacts claim, List<ChosenDevice> allChosen, DeviceMatcher matcher, String pod, String node) {
        List<ChosenDevice> chosen =
                allChosen.stream().filter(choice -> choice.isFor(claim)).toList();
        var classes = new HashMap<String, DeviceClassFacts>();
        chosen.forEach(choice -> classes.put(
                choice.subRequest().deviceClass(),
                requireNonNull(matcher.classes().get(choice.subRequest().deviceClass()))));
        var allocation = new DeviceAllocation(
                DeviceNodeSelector.common(
                        chosen.stream().map(choice -> choice.device().facts).toList(), node),
                chosen.stream().map(ChosenDevice::result).toList(),
                false);
        return new PendingAllocation(allocation, claim, chosen, classes, matcher, pod);
    }

    /**
     * Whether the claim still has the allocation that this one is to replace, and no other pod has come to rely on
     * that.
     */
    boolean replacesAllocationOf(ResourceClaimFacts current) {
        return current.allocation() != null
                && current.allocation().equals(claim.allocation())
                && current.hasNoConsumerBut(pod);
    }

    /**
     * Why one of the chosen devices can no longer be had, or null. Once the allocation is {@code written}, only a race with
     * another claim undoes it.
     */
    @Nullable
    String lossReason(boolean written, AllocatedDevices allocated, ResourceSliceCache.NodeDevices nodeDevices) {
        var availability = new DeviceAvailability(allocated, nodeDevices);
        for (ChosenDevice choice : chosen) {
            String device = "device " + choice.id() + ", chosen for " + claim.displayName() + ", ";
            DeviceObstacle obstacle = availability.obstacle(choice);
            if (obstacle != null && obstacle.isUseByOthers()) {
                return device
                        + (obstacle.equals(DeviceObstacle.IN_USE)
                                ? "went to another claim"
                                : "lost the " + obstacle.subject() + " that it needs to another claim");
            }
            if (!written) {
                if (obstacle != null
                        || nodeDevices.devices().stream()
                                .noneMatch(published -> published.facts.equals(choice.device().facts))) {
                    return device + "was changed or withdrawn by its driver";
                }
                DeviceObstacle taint = matcher.obstacle(choice);
                if (taint != null) {
                    return device + "got the taint " + taint.subject();
                }
            }
            availability.choose(choice);
        }
        return null;
    }

    /** As {@code status.allocation}. */
    ObjectNode toJson() {
        ObjectNode json = Json.object();
        ObjectNode devices = json.putObject("devices");
        chosen.forEach(choice -> devices.withArrayProperty("results").add(resultJson(choice)));
        // Drivers let later entries override earlier ones, so the claim's configuration goes after that of the classes.
        chosen.stream()
                .map(choice -> choice.subRequest().deviceClass())
                .distinct()
                .forEach(name -> addClassConfig(devices, name));
        for (ResourceClaimFacts.DriverConfig config : claim.spec().config()) {
            if (config.requests().isEmpty()
                    || chosen.stream()
                            .anyMatch(choice -> choice.request().isAmong(config.requests(), choice.subRequest()))) {
                addConfig(devices, "FromClaim", config.content());
            }
        }
        if (!allocation.nodes().everywhere()) {
            json.set("nodeSelector", allocation.nodes().toJson());
        }
        return json;
    }

    private ObjectNode resultJson(ChosenDevice choice) {
        AllocatedDevice result = choice.result();
        ObjectNode json = Json.object()
                .put("request", result.request())
                .put("driver", result.id().driver())
                .put("pool", result.id().pool())
                .put("device", result.id().name());
        if (result.adminAccess()) {
            json.put("adminAccess", true);
        }
        if (result.shared()) {
            // The ID is derived, since the core draws no random numbers. The version makes it new for each allocation.
            String share = String.join(
                    " ",
                    claim.ref().uid(),
                    claim.version(),
                    result.request(),
                    result.id().toString());
            json.put(
                    "shareID",
                    UUID.nameUUIDFromBytes(share.getBytes(StandardCharsets.UTF_8))
                            .toString());
        }
        result.consumedCapacity()
                .forEach((name, amount) ->
                        json.withObjectProperty("consumedCapacity").put(name, DeviceAmounts.format(amount)));
        // kube-controller-manager reads the tolerations from here when it evicts pods from tainted devices.
        choice.subRequest()
                .tolerations()
                .forEach(toleration -> json.withArrayProperty("tolerations").add(toleration.toJson()));
        return json;
    }

    private void addClassConfig(ObjectNode devices, String name) {
        for (JsonNode config : requireNonNull(classes.get(name)).config()) {
            ArrayNode requests = addConfig(devices, "FromClass", config).putArray("requests");
            chosen.stream()
                    .map(ChosenDevice::subRequest)
                    .filter(subRequest -> subRequest.deviceClass().equals(name))
                    .map(DeviceRequestFacts.SubRequest::name)
                    .distinct()
                    .forEach(requests::add);
        }
    }

    private static ObjectNode addConfig(ObjectNode devices, String source, JsonNode content) {
        ObjectNode entry = devices.withArrayProperty("config").addObject().put("source", source);
        content.properties().forEach(field -> entry.set(field.getKey(), field.getValue()));
        return entry;
    }
}
