package io.merapi.controller.core.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PluginFlags;
import java.util.ArrayList;
import java.util.List;

/** All that shapes one job's pods beyond their templates. */
public final class Plugins {
    public static final Plugins NONE = new Plugins(List.of(), List.of(), List.of());

    private final List<Plugin> plugins;
    private final List<Companion> companions;
    private final List<String> names;

    private Plugins(List<Plugin> plugins, List<Companion> companions, List<String> names) {
        this.plugins = plugins;
        this.companions = companions;
        this.names = names;
    }

    /** The spec must be one that can run. */
    public static Plugins of(ObjectRef job, JobSpec spec) {
        if (spec.plugins().isEmpty() && spec.volumes().isEmpty()) {
            return NONE;
        }
        var hosts = new Hosts(job, spec);
        var plugins = new ArrayList<Plugin>(List.of(new Volumes(job, spec.volumes())));
        var names = new ArrayList<String>();
        for (JobPlugin plugin : JobPlugin.inUse(spec)) {
            var flags = new PluginFlags(plugin, spec);
            plugins.add(
                    switch (plugin) {
                        case ENV -> Plugins::addIndex;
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
        return new Plugins(
                List.copyOf(plugins),
                plugins.stream().flatMap(plugin -> plugin.companions().stream()).toList(),
                List.copyOf(names));
    }

    private static void addIndex(PodDraft pod) {
        for (ContainerDraft container : pod.allContainers()) {
            container.set("VK_TASK_INDEX", pod.index()).set("VC_TASK_INDEX", pod.index());
        }
    }

    public boolean isEmpty() {
        return plugins.isEmpty();
    }

    /** Alters the pod's spec and annotations. */
    public void shape(String task, int index, ObjectNode pod) {
        var draft = new PodDraft(task, index, pod);
        plugins.forEach(plugin -> plugin.shape(draft));
    }

    public List<Companion> companions() {
        return companions;
    }

    /** The plugins that status.controlledResources lists. */
    public List<String> listed() {
        return names;
    }
}
