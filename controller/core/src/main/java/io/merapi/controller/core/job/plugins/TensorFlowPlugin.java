package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.PluginFlags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sets TF_CONFIG, except in a job of one pod, which TensorFlow runs best without it. */
final class TensorFlowPlugin implements ConfiguredJobPlugin {
    private static final List<String> ROLES = List.of("ps", "worker", "chief", "evaluator");

    private final Map<String, String> roleOfTask = new HashMap<>();
    private final ObjectNode cluster = Json.object();
    private final boolean alone;

    TensorFlowPlugin(PodHostnames hosts, PluginFlags flags) {
        int port = flags.number("port");
        for (String role : ROLES) {
            String task = flags.text(role);
            if (roleOfTask.putIfAbsent(task, role) == null) {
                hosts.ofEachPod(task)
                        .forEach(host -> cluster.withArrayProperty(role).add(host.address() + ":" + port));
            }
        }
        this.alone = hosts.tasks().size() == 1 && hosts.tasks().stream().allMatch(task -> hosts.replicas(task) == 1);
    }

    @Override
    public void editPod(PodEditor pod) {
        if (!alone) {
            ObjectNode config = Json.object().set("cluster", cluster);
            config.putObject("task")
                    .put("type", roleOfTask.getOrDefault(pod.task(), pod.task()))
                    .put("index", pod.index());
            String text = Json.text(config);
            pod.containers().forEach(container -> container.setEnv("TF_CONFIG", text));
        }
    }
}
