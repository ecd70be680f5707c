package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.PluginFlags;
import java.util.List;

/** Sets the commands that start a Ray head and its workers, and declares a Service for the head. */
record RayPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    private static final String START_WORKER = "ray start --block --address=";

    private record NamedPort(String name, int number) {}

    private List<NamedPort> ports() {
        return List.of(
                new NamedPort("gcs", flags.number("port")),
                new NamedPort("dashboard", flags.number("dashboardPort")),
                new NamedPort("client-server", flags.number("clientPort")));
    }

    @Override
    public void editPod(PodEditor pod) {
        for (ContainerEditor container : pod.containers()) {
            if (hasRole("head", pod, container)) {
                ports().forEach(port -> container.openPort(port.name(), port.number()));
                container.runInShell("ray start --head --block --dashboard-host=0.0.0.0 --port=" + flags.number("port")
                        + " --dashboard-port=" + flags.number("dashboardPort") + " --ray-client-server-port="
                        + flags.number("clientPort"));
            } else if (hasRole("worker", pod, container)) {
                startWorker(container);
            }
        }
    }

    private boolean hasRole(String role, PodEditor pod, ContainerEditor container) {
        return pod.task().equals(flags.text(role)) && container.name().equals(flags.text(role + "Container"));
    }

    /**
     * The address comes from the head's pod template, which the API server may never have validated. An unusual one is
     * passed as an argument, so that it cannot inject shell code.
     */
    private void startWorker(ContainerEditor container) {
        String head = hosts.host(flags.text("head"), 0).address() + ":" + flags.number("port");
        if (head.matches("[-a-z0-9.:]+")) {
            container.runInShell(START_WORKER + head);
        } else {
            container.runInShell(START_WORKER + "\"$1\"", head);
        }
    }

    @Override
    public List<DependentResource> dependents() {
        ObjectNode service = Json.object().set("selector", hosts.selector().put(Keys.TASK_SPEC, flags.text("head")));
        // targetPort is a number, because the container may already have the port under another name.
        ports().forEach(port -> service.withArrayProperty("ports")
                .addObject()
                .put("name", port.name())
                .put("protocol", "TCP")
                .put("port", port.number())
                .put("targetPort", port.number()));
        return List.of(DependentResource.withSpec(
                DependentResource.Kind.SERVICE, hosts.job() + JobPlugin.RAY_SERVICE_SUFFIX, service));
    }
}
