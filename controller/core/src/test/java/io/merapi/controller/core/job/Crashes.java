package io.merapi.controller.core.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobStatus;
import java.util.List;
import java.util.function.UnaryOperator;

/** Plays a story once undisturbed, and once more for each of its writes, killing the controller right after that write. */
final class Crashes {
    private Crashes() {}

    /** Returns the undisturbed end, which all the others have been seen to match. */
    static World survived(World start, UnaryOperator<World> story) {
        World calm = story.apply(start.copy()).settle();
        for (int writes = 1; writes <= calm.log.size(); writes++) {
            World crashed = start.copy();
            crashed.writesUntilCrash = writes;
            assertThat(end(story.apply(crashed).settle()))
                    .as(
                            "killed after write %d, of %s",
                            writes, calm.log.get(writes - 1).key())
                    .isEqualTo(end(calm));
        }
        return calm;
    }

    private static List<Object> end(World world) {
        JobStatus status = world.status();
        return List.of(
                world.state(),
                status.retryCount(),
                status.version(),
                status.taskStatusCount(),
                world.creations(),
                world.pods.keySet(),
                world.companions.keySet(),
                world.commands,
                world.group() != null,
                world.expired);
    }
}
