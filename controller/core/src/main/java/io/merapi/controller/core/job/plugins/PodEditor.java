package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;

/** Edits the JSON manifest of a pod that is about to be created. */
record PodEditor(String task, int index, ObjectNode pod) {
    String name() {
        return pod.at("/metadata/name").asText();
    }

    ObjectNode spec() {
        return pod.withObjectProperty("spec");
    }

    ObjectNode annotations() {
        return pod.withObject("/metadata/annotations");
    }

    List<ContainerEditor> containers() {
        return containersIn("containers").toList();
    }

    /** The init containers and the regular ones. */
    List<ContainerEditor> allContainers() {
        return Stream.concat(containersIn("initContainers"), containersIn("containers"))
                .toList();
    }

    private Stream<ContainerEditor> containersIn(String field) {
        return spec().path(field)
                .valueStream()
                .filter(JsonNode::isObject)
                .map(container -> new ContainerEditor((ObjectNode) container));
    }

    /** Returns the volume's source, to be filled in. */
    ObjectNode addVolume(String name, String source) {
        return spec().withArrayProperty("volumes").addObject().put("name", name).putObject(source);
    }
}
