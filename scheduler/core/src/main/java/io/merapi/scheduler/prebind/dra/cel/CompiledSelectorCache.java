package io.merapi.scheduler.prebind.dra.cel;

import io.merapi.scheduler.facts.dra.DeviceFacts;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The selectors in recent use, compiled. CEL is not touched until the first one is asked for. */
public final class CompiledSelectorCache {
    private static final int MAX_COMPILED = 1024;

    public sealed interface CompiledSelector permits InvalidSelector, CelSelectorCompiler.Program {
        SelectorResult test(DeviceFacts device);
    }

    /** The cause is worded to follow the selector. */
    public record InvalidSelector(String cause, boolean unsupported) implements CompiledSelector {
        @Override
        public SelectorResult test(DeviceFacts device) {
            return SelectorResult.failed(cause);
        }
    }

    private final SequencedMap<String, CompiledSelector> recent = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable CelSelectorCompiler cel;

    public CompiledSelector compiled(String expression) {
        CompiledSelector compiledSelector = recent.get(expression);
        if (compiledSelector == null) {
            if (cel == null) {
                cel = new CelSelectorCompiler();
            }
            compiledSelector = cel.compile(expression);
            recent.put(expression, compiledSelector);
            if (recent.size() > MAX_COMPILED) {
                recent.pollFirstEntry();
            }
        }
        return compiledSelector;
    }
}
