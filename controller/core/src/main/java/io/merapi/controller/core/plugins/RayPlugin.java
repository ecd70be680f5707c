package io.merapi.controller.core.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.PluginFlags;
import java.util.List;

/** Starts a Ray cluster, and puts a Service before its head. */
record RayPlugin(Hosts hosts, PluginFlags flags) implements Plugin {
    private static final String START_WORKER = "ray start --block --address=";

    private record Port(String name, int number) {}

    private List<Port> ports() {
        return List.of(
                new Port("gcs", flags.number("port")),
                new Port("dashboard", flags.number("dashboardPort")),
                new Port("client-server", flags.number("clientPort")));
    }

    @Override
    public void shape(PodDraft pod) {
        for (ContainerDraft container : pod.containers()) {
            if (plays("head", pod, container)) {
                ports().forEach(port -> container.openPort(port.name(), port.number()));
                container.runInShell("ray start --head --block --dashboard-host=0.0.0.0 --port=" + flags.number("port")
                        + " --dashboard-port=" + flags.number("dashboardPort") + " --ray-client-server-port="
                        + flags.number("clientPort"));
            } else if (plays("worker", pod, container)) {
                startWorker(container);
            }
        }
    }

    private boolean plays(String role, PodDraft pod, ContainerDraft container) {
        return pod.task().equals(flags.text(role)) && container.name().equals(flags.text(role + "Container"));
    }

    /** The address comes from the head's template, which the API server may never have accepted. */
    private void startWorker(ContainerDraft container) {
        String head = hosts.host(flags.text("head"), 0).address() + ":" + flags.number("port");
        if (head.matches("[-a-z0-9.:]+")) {
            container.runInShell(START_WORKER + head);
        } else {
            container.runInShell(START_WORKER + "\"$1\"", head);
        }
    }

    @Override
    public List<Companion> companions() {
        ObjectNode service = Json.object().set("selector", hosts.selector().put(Keys.TASK_SPEC, flags.text("head")));
        // By number: the container may have the port under a name of its own.
        ports().forEach(port -> service.withArrayProperty("ports")
                .addObject()
                .put("name", port.name())
                .put("protocol", "TCP")
                .put("port", port.number())
                .put("targetPort", port.number()));
        return List.of(Companion.withSpec(Companion.Kind.SERVICE, hosts.job() + JobPlugin.RAY_SERVICE, service));
    }
}
