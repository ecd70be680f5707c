package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PluginFlags;
import java.util.ArrayList;
import java.util.List;

/** The job plugins that one job uses, such as svc and ssh, together with the mounts of its spec.volumes. */
public final class EnabledPlugins {
    public static final EnabledPlugins NONE = new EnabledPlugins(List.of(), List.of(), List.of());

    private final List<ConfiguredJobPlugin> plugins;
    private final List<DependentResource> dependents;
    private final List<String> names;

    private EnabledPlugins(List<ConfiguredJobPlugin> plugins, List<DependentResource> dependents, List<String> names) {
        this.plugins = plugins;
        this.dependents = dependents;
        this.names = names;
    }

    /** The spec must have no errors. */
    public static EnabledPlugins of(ObjectRef job, JobSpec spec) {
        if (spec.plugins().isEmpty() && spec.volumes().isEmpty()) {
            return NONE;
        }
        var hosts = new PodHostnames(job, spec);
        var plugins = new ArrayList<ConfiguredJobPlugin>(List.of(new JobVolumesPlugin(job, spec.volumes())));
        var names = new ArrayList<String>();
        for (JobPlugin plugin : JobPlugin.inUse(spec)) {
            var flags = new PluginFlags(plugin, spec);
            plugins.add(
                    switch (plugin) {
                        case ENV -> EnabledPlugins::addIndex;
                        case SVC -> new SvcPlugin(hosts, flags);
                        case SSH -> new SshPlugin(hosts, flags);
                        case PYTORCH -> new PyTorchPlugin(hosts, flags);
                        case TENSORFLOW -> new TensorFlowPlugin(hosts, flags);
                        case MPI -> new MpiPlugin(hosts, flags);
                        case RAY -> new RayPlugin(hosts, flags);
                        case HCCLRANK -> new HcclRankPlugin(hosts, flags);
                    });
            if (plugin != JobPlugin.HCCLRANK) {
                names.add(plugin.wire());
            }
        }
        return new EnabledPlugins(
                List.copyOf(plugins),
                plugins.stream()
                        .flatMap(configuredJobPlugin -> configuredJobPlugin.dependents().stream())
                        .toList(),
                List.copyOf(names));
    }

    private static void addIndex(PodEditor pod) {
        for (ContainerEditor container : pod.allContainers()) {
            container.setEnv("VK_TASK_INDEX", pod.index()).setEnv("VC_TASK_INDEX", pod.index());
        }
    }

    public boolean isEmpty() {
        return plugins.isEmpty();
    }

    /** Alters the pod's spec and annotations. */
    public void editPod(String task, int index, ObjectNode pod) {
        var editor = new PodEditor(task, index, pod);
        plugins.forEach(plugin -> plugin.editPod(editor));
    }

    public List<DependentResource> dependents() {
        return dependents;
    }

    /** The plugins that status.controlledResources lists. */
    public List<String> namesForStatus() {
        return names;
    }
}
