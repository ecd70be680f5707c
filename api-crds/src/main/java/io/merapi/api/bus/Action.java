package io.merapi.api.bus;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a policy or a Command can ask for. */
public enum Action implements WireEnum {
    ABORT_JOB("AbortJob"),
    RESTART_JOB("RestartJob"),
    RESTART_TASK("RestartTask"),
    RESTART_POD("RestartPod"),
    RESTART_PARTITION("RestartPartition"),
    TERMINATE_JOB("TerminateJob"),
    COMPLETE_JOB("CompleteJob"),
    RESUME_JOB("ResumeJob"),
    SYNC_JOB("SyncJob"),
    ENQUEUE_JOB("EnqueueJob"),
    SYNC_QUEUE("SyncQueue"),
    OPEN_QUEUE("OpenQueue"),
    CLOSE_QUEUE("CloseQueue");

    private final String wire;

    Action(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<Action> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
