package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a member of a HyperNode selects. */
public enum MemberType implements WireEnum {
    NODE("Node"),
    HYPER_NODE("HyperNode");

    private final String wire;

    MemberType(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<MemberType> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
