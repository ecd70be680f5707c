package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.batch.PluginFlags;

/** Sets the variables that torch.distributed reads. */
record PyTorchPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    private static final String WAITER = "wait-for-master";

    /** Its arguments are the host, the port and the timeout in seconds. */
    private static final String WAIT_FOR_MASTER = """
            give_up=`date +%s`; give_up=`expr "$give_up" + "$3"`
            until nc -z -w 2 "$1" "$2"; do
              if [ "`date +%s`" -ge "$give_up" ]; then echo "$1:$2 did not answer within $3 s" >&2; exit 1; fi
              sleep 2
            done
            """;

    @Override
    public void editPod(PodEditor pod) {
        String master = flags.text("master");
        String worker = flags.text("worker");
        if (!hosts.tasks().contains(master)) {
            return;
        }
        String address = hosts.host(master, 0).address();
        int port = flags.number("port");
        int worldSize = hosts.replicas(master) + (worker.equals(master) ? 0 : hosts.replicas(worker));
        for (ContainerEditor container : pod.containers()) {
            container.openPort("pytorchjob-port", port);
            container.setEnv("MASTER_ADDR", address).setEnv("MASTER_PORT", port).setEnv("WORLD_SIZE", worldSize);
            hosts.rank(pod, master, worker).ifPresent(rank -> container.setEnv("RANK", rank));
        }
        boolean hasOwnWaiter = pod.allContainers().stream()
                .anyMatch(container -> container.name().equals(WAITER));
        if (!hasOwnWaiter && flags.isOn("wait-master-enabled") && pod.task().equals(worker) && !worker.equals(master)) {
            ObjectNode waiter = pod.spec()
                    .withArrayProperty("initContainers")
                    .addObject()
                    .put("name", WAITER)
                    .put("image", flags.text("wait-master-image"));
            new ContainerEditor(waiter).runInShell(WAIT_FOR_MASTER, address, port, flags.number("wait-master-timeout"));
        }
    }
}
