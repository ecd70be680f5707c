package io.merapi.controller.core.plugins;

import java.util.List;

/** One plugin, set up for one job. It is shared between threads, so it does not change. */
interface Plugin {
    void shape(PodDraft pod);

    default List<Companion> companions() {
        return List.of();
    }
}
