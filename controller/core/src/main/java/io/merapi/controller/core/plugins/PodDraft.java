package io.merapi.controller.core.plugins;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;

/** A pod that is about to be created. */
record PodDraft(String task, int index, ObjectNode pod) {
    String name() {
        return pod.at("/metadata/name").asText();
    }

    ObjectNode spec() {
        return pod.withObjectProperty("spec");
    }

    ObjectNode annotations() {
        return pod.withObject("/metadata/annotations");
    }

    List<ContainerDraft> containers() {
        return containersIn("containers").toList();
    }

    /** The init containers too. */
    List<ContainerDraft> allContainers() {
        return Stream.concat(containersIn("initContainers"), containersIn("containers"))
                .toList();
    }

    private Stream<ContainerDraft> containersIn(String field) {
        return spec().path(field)
                .valueStream()
                .filter(JsonNode::isObject)
                .map(container -> new ContainerDraft((ObjectNode) container));
    }

    /** Returns the volume's source, to be filled in. */
    ObjectNode addVolume(String name, String source) {
        return spec().withArrayProperty("volumes").addObject().put("name", name).putObject(source);
    }
}
