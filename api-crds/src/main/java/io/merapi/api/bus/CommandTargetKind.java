package io.merapi.api.bus;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The kinds that a Command can target. The webhook and the controller must agree on them, or a Command could bypass
 * authorization.
 */
public enum CommandTargetKind {
    JOB(Job.class),
    QUEUE(Queue.class);

    private final Class<? extends HasMetadata> type;

    CommandTargetKind(Class<? extends HasMetadata> type) {
        this.type = type;
    }

    public Class<? extends HasMetadata> type() {
        return type;
    }

    public static Optional<CommandTargetKind> of(@Nullable String apiVersion, @Nullable String kind) {
        return Arrays.stream(values())
                .filter(target -> HasMetadata.getApiVersion(target.type).equals(apiVersion)
                        && HasMetadata.getKind(target.type).equals(kind))
                .findFirst();
    }

    /** Restarting one task, pod or partition is not listed, because a Command has no field to say which. */
    public List<Action> actions() {
        return switch (this) {
            case JOB ->
                List.of(
                        Action.ABORT_JOB,
                        Action.RESUME_JOB,
                        Action.RESTART_JOB,
                        Action.TERMINATE_JOB,
                        Action.COMPLETE_JOB,
                        Action.SYNC_JOB,
                        Action.ENQUEUE_JOB);
            case QUEUE -> List.of(Action.OPEN_QUEUE, Action.CLOSE_QUEUE, Action.SYNC_QUEUE);
        };
    }
}
