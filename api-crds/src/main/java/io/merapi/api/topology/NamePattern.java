package io.merapi.api.topology;

import com.google.re2j.Pattern;
import io.merapi.api.BoundedRegex;

/** An RE2 pattern that may match any part of a name. */
public record NamePattern(Pattern compiled) {
    /**
     * Compiles the patterns of one HyperNode. They share a size limit, because all are kept and tried on every node.
     */
    public static final class BoundedCompiler {
        private static final int MAX_TOTAL_SIZE = 100_000;
        private static final int OVERHEAD = 10;

        private long totalSize;

        /** Throws an IllegalArgumentException that says why, if the text is no such pattern or is one too many. */
        public NamePattern compile(String text) {
            if (text.isEmpty()) {
                throw new IllegalArgumentException("it is empty");
            }
            BoundedRegex pattern = BoundedRegex.measure(text);
            totalSize += pattern.size() + OVERHEAD;
            if (totalSize > MAX_TOTAL_SIZE) {
                throw new IllegalArgumentException(
                        "with those before it, it is longer than a HyperNode's " + MAX_TOTAL_SIZE + " characters");
            }
            return new NamePattern(pattern.compile());
        }
    }

    /** Compiles a single pattern. Throws an IllegalArgumentException if it is invalid or too large. */
    public static NamePattern of(String text) {
        return new BoundedCompiler().compile(text);
    }

    public boolean matches(String name) {
        return compiled.matcher(name).find();
    }
}
