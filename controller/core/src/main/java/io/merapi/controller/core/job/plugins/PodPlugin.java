package io.merapi.controller.core.job.plugins;

import java.util.List;

/** One plugin, set up for one job. It is shared between threads, so it does not change. */
interface PodPlugin {
    void editPod(PodEditor pod);

    default List<DependentResource> dependents() {
        return List.of();
    }
}
