package io.merapi.controller.core.job.plugins;

import io.merapi.api.batch.PluginFlags;

/** Sets MPI_HOST in the master's pods to the workers' addresses, and opens the SSH port in the job's pods. */
record MpiPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    @Override
    public void editPod(PodEditor pod) {
        String worker = flags.text("worker");
        if (pod.task().equals(flags.text("master"))) {
            if (!hosts.tasks().contains(worker)) {
                return;
            }
            String workers = String.join(",", hosts.addresses(worker));
            pod.allContainers().forEach(container -> container.setEnv("MPI_HOST", workers));
        }
        pod.allContainers().forEach(container -> container.openPort("mpijob-port", flags.number("port")));
    }
}
