package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceNodeSelector;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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
        String pod) {
    static PendingAllocation of(
            ResourceClaimFacts claim,
            List<ChosenDevice> allChosen,
            Map<String, DeviceClassFacts> allClasses,
            String pod) {
        List<ChosenDevice> chosen =
                allChosen.stream().filter(choice -> choice.isFor(claim)).toList();
        var classes = new HashMap<String, DeviceClassFacts>();
        chosen.forEach(choice -> classes.put(
                choice.subRequest().deviceClass(),
                requireNonNull(allClasses.get(choice.subRequest().deviceClass()))));
        var allocation = new DeviceAllocation(
                DeviceNodeSelector.common(
                        chosen.stream().map(choice -> choice.device().slice).toList()),
                chosen.stream()
                        .filter(choice -> !choice.subRequest().adminAccess())
                        .map(choice -> choice.device().facts.id())
                        .toList(),
                false);
        return new PendingAllocation(allocation, claim, chosen, classes, pod);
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

    /** As {@code status.allocation}. */
    ObjectNode toJson() {
        ObjectNode json = Json.object();
        ObjectNode devices = json.putObject("devices");
        for (ChosenDevice choice : chosen) {
            DeviceId id = choice.device().facts.id();
            ObjectNode result = devices.withArrayProperty("results")
                    .addObject()
                    .put("request", choice.subRequest().name())
                    .put("driver", id.driver())
                    .put("pool", id.pool())
                    .put("device", id.name());
            if (choice.subRequest().adminAccess()) {
                result.put("adminAccess", true);
            }
        }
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
