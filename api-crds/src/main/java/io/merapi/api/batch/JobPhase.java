package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The phase of a job. */
public enum JobPhase implements WireEnum {
    PENDING("Pending"),
    RUNNING("Running"),
    RESTARTING("Restarting"),
    COMPLETING("Completing"),
    COMPLETED("Completed"),
    ABORTING("Aborting"),
    ABORTED("Aborted"),
    TERMINATING("Terminating"),
    TERMINATED("Terminated"),
    FAILED("Failed");

    private final String wire;

    JobPhase(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<JobPhase> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }

    /** Aborted is not final: it can be resumed. */
    public boolean isFinal() {
        return this == COMPLETED || this == FAILED || this == TERMINATED;
    }
}
