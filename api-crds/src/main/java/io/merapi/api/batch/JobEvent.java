package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An event that a lifecycle policy can react to. The CRD schema allows PodRunning, OutOfSync and CommandIssued, but the
 * webhook denies them.
 */
public enum JobEvent implements WireEnum {
    ANY("*"),
    POD_FAILED("PodFailed"),
    POD_EVICTED("PodEvicted"),
    POD_PENDING("PodPending"),
    UNKNOWN("Unknown"),
    TASK_COMPLETED("TaskCompleted"),
    TASK_FAILED("TaskFailed"),
    JOB_UPDATED("JobUpdated"),
    POD_RUNNING("PodRunning"),
    OUT_OF_SYNC("OutOfSync"),
    COMMAND_ISSUED("CommandIssued");

    private final String wire;

    JobEvent(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<JobEvent> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
