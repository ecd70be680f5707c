package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.PodSetKey;

/** Orders the waiting pods of one gang. The first plugin in the file that sees a difference decides; then the role's name. */
public interface TaskOrderPlugin {
    int compareTasks(PodSetKey a, PodSetKey b);
}
