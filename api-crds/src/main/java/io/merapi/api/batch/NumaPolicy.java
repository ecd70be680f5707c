package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The kubelet's topology manager policies. */
public enum NumaPolicy implements WireEnum {
    NONE("none"),
    BEST_EFFORT("best-effort"),
    RESTRICTED("restricted"),
    SINGLE_NUMA_NODE("single-numa-node");

    private final String wire;

    NumaPolicy(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<NumaPolicy> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
