package io.merapi.scheduler.prebind.dra.cel;

import io.merapi.scheduler.facts.dra.DeviceFacts;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The 1,024 most recently used device selectors, compiled. The CEL library is loaded only when the first selector is
 * needed.
 */
public final class CompiledSelectorCache {
    private static final int MAX_COMPILED = 1024;

    /** A selector that can be run on devices. */
    public sealed interface CompiledSelector permits InvalidSelector, CelSelectorCompiler.CelProgram {
        SelectorResult test(DeviceFacts device);
    }

    /** A selector that does not compile. The cause is the rest of a sentence that starts with the selector. */
    public record InvalidSelector(String cause, boolean unsupported) implements CompiledSelector {
        @Override
        public SelectorResult test(DeviceFacts device) {
            return SelectorResult.failed(cause);
        }
    }

    private final SequencedMap<String, CompiledSelector> recent = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable CelSelectorCompiler cel;

    public CompiledSelector compiled(String expression) {
        CompiledSelector compiled = recent.get(expression);
        if (compiled == null) {
            if (cel == null) {
                cel = new CelSelectorCompiler();
            }
            compiled = cel.compile(expression);
            recent.put(expression, compiled);
            if (recent.size() > MAX_COMPILED) {
                recent.pollFirstEntry();
            }
        }
        return compiled;
    }
}
