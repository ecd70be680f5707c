package io.merapi.scheduler.cache;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wraps what was thrown while one gang was being handled, so that recovery can leave that gang out. If handlers are
 * nested, it names the innermost gang.
 */
public final class GangException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String gang;

    private GangException(Gang gang, Throwable cause) {
        super("while handling gang " + gang.key(), cause);
        this.gang = gang.key();
    }

    public static <T extends @Nullable Object> T call(Gang gang, Supplier<T> work) {
        try {
            return work.get();
        } catch (GangException inner) {
            throw inner;
        } catch (RuntimeException | StackOverflowError cause) {
            throw new GangException(gang, cause);
        }
    }

    public static void run(Gang gang, Runnable work) {
        var _ = call(gang, () -> {
            work.run();
            return true;
        });
    }

    /** As {@code namespace/name}. */
    public String gang() {
        return gang;
    }
}
