package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.PluginFlags;
import java.util.List;
import java.util.Map;

/** Lets a job's pods log in to each other with one pair of keys. */
record SshPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    private static final String FOLDER = ".ssh";
    private static final String CONFIG = "config";
    private static final int OWNER_ONLY = 0600;
    /**
     * Used for any path but root's. Such a path is assumed to belong to a non-root user, who does not own the mounted
     * files.
     */
    private static final int READABLE = 0644;

    @Override
    public void editPod(PodEditor pod) {
        String path = flags.text("ssh-key-file-path");
        ArrayNode items = pod.addVolume(secret(), "secret")
                .put("secretName", secret())
                .put("defaultMode", path.equals(JobPlugin.SSH_HOME) ? OWNER_ONLY : READABLE)
                .putArray("items");
        for (String file : List.of(SshKeyPair.PRIVATE, SshKeyPair.PUBLIC, SshKeyPair.AUTHORIZED, CONFIG)) {
            items.addObject().put("key", file).put("path", FOLDER + "/" + file);
        }
        pod.allContainers().forEach(container -> container.mount(secret(), path).put("subPath", FOLDER));
    }

    @Override
    public List<DependentResource> dependents() {
        var config = new StringBuilder("StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n");
        int port = flags.number("ssh-port");
        hosts.tasks().stream()
                .flatMap(task -> hosts.ofEachPod(task).distinct())
                .forEach(host -> config.append(
                        "Host " + host.name() + "\n  HostName " + host.address() + "\n  Port " + port + "\n"));
        var own = new SshKeyPair(flags.text("ssh-private-key"), flags.text("ssh-public-key"));
        return List.of(DependentResource.withData(
                DependentResource.Kind.SECRET,
                secret(),
                own.privateKey().isEmpty() ? Map.of() : own.files(),
                Map.of(CONFIG, config.toString())));
    }

    private String secret() {
        return hosts.job() + "-ssh";
    }
}
