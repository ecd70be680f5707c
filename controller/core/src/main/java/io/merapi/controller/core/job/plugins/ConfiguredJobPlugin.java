package io.merapi.controller.core.job.plugins;

import java.util.List;

/**
 * A job plugin, configured for one job. It edits each pod, and may need dependent resources. Threads share it, so it
 * must be immutable.
 */
interface ConfiguredJobPlugin {
    void editPod(PodEditor pod);

    default List<DependentResource> dependents() {
        return List.of();
    }
}
