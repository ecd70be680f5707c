package io.merapi.api.placement;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The CPU architecture annotations of a Job, PodGroup or Queue.
 *
 * @param allowed the allowed values of {@link #LABEL}: empty for any, and null if unset
 * @param single whether a gang must stay on one architecture, or null if unset
 */
public record Architectures(
        @Nullable List<String> allowed, @Nullable Boolean single) {
    public static final String LABEL = "kubernetes.io/arch";
    public static final String ANY = "*";
    public static final Architectures UNSET = new Architectures(null, null);

    public static Architectures of(Function<String, @Nullable String> annotations) {
        List<String> listed = WireValues.splitList(annotations.apply(Keys.ARCHITECTURES), ",");
        String single = annotations.apply(Keys.SINGLE_ARCHITECTURE);
        return new Architectures(
                listed.isEmpty()
                        ? null
                        : listed.contains(ANY)
                                ? List.of()
                                : listed.stream().distinct().sorted().toList(),
                ("true".equals(single) || "false".equals(single)) ? Boolean.valueOf(single) : null);
    }

    /** Takes each unset value from the defaults. */
    public Architectures or(Architectures defaults) {
        return new Architectures(
                allowed != null ? allowed : defaults.allowed, single != null ? single : defaults.single);
    }

    /** Empty for any. */
    public List<String> names() {
        return WireValues.listOrEmpty(allowed);
    }

    public boolean isSingle() {
        return Boolean.TRUE.equals(single);
    }
}
