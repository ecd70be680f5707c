package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.Slot;

/** Orders the waiting pods of one gang. The first plugin in the file that sees a difference decides; then the role's name. */
interface TaskOrder {
    int compareTasks(Slot a, Slot b);
}
