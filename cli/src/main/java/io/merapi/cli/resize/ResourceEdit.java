package io.merapi.cli.resize;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.error.CommandException;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/**
 * A new amount of one resource for some of a vcjob's containers.
 *
 * @param task empty for any task
 * @param container empty for any container but the init containers
 */
public record ResourceEdit(String task, String container, String resource, String amount) {
    /** Edits the containers that ask for the resource. If none does, there must be only one container to give it to. */
    public void applyTo(JsonNode tasks) {
        List<JsonNode> containers = named(
                named(tasks.valueStream().toList(), "task", task).stream()
                        .flatMap(this::containersOf)
                        .toList(),
                "container",
                container);
        List<JsonNode> asking = containers.stream()
                .filter(each -> each.at("/resources/requests").has(resource)
                        || each.at("/resources/limits").has(resource))
                .toList();
        if (asking.isEmpty() && containers.size() != 1) {
            throw new CommandException("no container asks for " + WireValues.quote(resource)
                    + "; choose the one that should with --task and --container");
        }
        (asking.isEmpty() ? containers : asking).forEach(each -> set(each.withObjectProperty("resources")));
    }

    private Stream<JsonNode> containersOf(JsonNode ofTask) {
        return (container.isEmpty() ? Stream.of("containers") : Stream.of("containers", "initContainers"))
                .flatMap(list -> ofTask.at("/template/spec").path(list).valueStream());
    }

    private static List<JsonNode> named(List<JsonNode> all, String what, String name) {
        List<JsonNode> found = all.stream()
                .filter(each -> name.isEmpty() || each.path("name").asText().equals(name))
                .toList();
        if (found.isEmpty()) {
            throw new CommandException("the job has no " + what + " " + WireValues.quote(name) + "; it has "
                    + String.join(
                            ", ",
                            all.stream()
                                    .map(each -> each.path("name").asText())
                                    .distinct()
                                    .toList()));
        }
        return found;
    }

    /** A limit that was above the request stays, unless the new request would pass it. */
    private void set(ObjectNode resources) {
        JsonNode request = resources.path("requests").path(resource);
        JsonNode limit = resources.path("limits").path(resource);
        if (limit.isMissingNode()) {
            // Kubernetes wants a limit for a GPU or any other extended resource.
            boolean extended = resource.contains("/") || resource.startsWith("hugepages-");
            resources
                    .withObjectProperty(extended && request.isMissingNode() ? "limits" : "requests")
                    .put(resource, amount);
            return;
        }
        BigDecimal most = Quantities.parse(limit.asText());
        if (request.isMissingNode()
                || Quantities.parse(request.asText()).compareTo(most) == 0
                || Quantities.parse(amount).compareTo(most) > 0) {
            resources.withObjectProperty("limits").put(resource, amount);
        }
        if (!request.isMissingNode()) {
            resources.withObjectProperty("requests").put(resource, amount);
        }
    }
}
