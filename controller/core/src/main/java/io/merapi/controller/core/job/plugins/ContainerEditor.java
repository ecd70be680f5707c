package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;

/** Edits the JSON of one container in a pod's manifest. Additions go after the user's own entries. */
record ContainerEditor(ObjectNode json) {
    String name() {
        return json.path("name").asText();
    }

    ContainerEditor setEnv(String variable, Object value) {
        addEnv(variable).put("value", value.toString());
        return this;
    }

    void setEnvFromConfigMap(String variable, String configMap) {
        addEnv(variable)
                .withObject("/valueFrom/configMapKeyRef")
                .put("name", configMap)
                .put("key", variable);
    }

    private ObjectNode addEnv(String name) {
        return json.withArrayProperty("env").addObject().put("name", name);
    }

    /** As in Kubernetes, the last of a repeated variable counts. */
    Optional<String> env(String name) {
        return json.path("env")
                .valueStream()
                .filter(entry -> entry.path("name").asText().equals(name))
                .reduce((_, later) -> later)
                .map(entry -> entry.path("value").asText(""))
                .filter(value -> !value.isEmpty());
    }

    ObjectNode mount(String volume, String path) {
        return json.withArrayProperty("volumeMounts")
                .addObject()
                .put("name", volume)
                .put("mountPath", path);
    }

    /** Adds the port unless the container already has that number. The name is left out if another port has it. */
    void openPort(String name, int number) {
        List<JsonNode> ports = json.path("ports").valueStream().toList();
        if (ports.stream().noneMatch(port -> port.path("containerPort").asInt() == number)) {
            ObjectNode added = json.withArrayProperty("ports").addObject().put("containerPort", number);
            if (ports.stream().noneMatch(port -> port.path("name").asText().equals(name))) {
                added.put("name", name);
            }
        }
    }

    /**
     * Sets the command to run a shell script. The arguments reach it as $1, $2 and so on, so the shell never interprets
     * them.
     */
    void runInShell(String script, Object... arguments) {
        ArrayNode command = json.putArray("command").add("sh").add("-c").add(script);
        if (arguments.length > 0) {
            command.add(name());
        }
        for (Object argument : arguments) {
            // Escapes $, because the kubelet expands $(NAME) in a command. It turns $$ back into $.
            command.add(argument.toString().replace("$", "$$"));
        }
    }
}
