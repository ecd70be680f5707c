package io.merapi.scheduler.model;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wraps what was thrown while one gang was being handled, so that this gang can be set aside. The innermost gang is the one named. */
public final class GangFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String gang;

    private GangFailure(Gang gang, Throwable cause) {
        super("while handling gang " + gang.key(), cause);
        this.gang = gang.key();
    }

    public static <T extends @Nullable Object> T handling(Gang gang, Supplier<T> work) {
        try {
            return work.get();
        } catch (GangFailure inner) {
            throw inner;
        } catch (RuntimeException | StackOverflowError cause) {
            throw new GangFailure(gang, cause);
        }
    }

    public static void handle(Gang gang, Runnable work) {
        var _ = handling(gang, () -> {
            work.run();
            return true;
        });
    }

    /** As {@code namespace/name}. */
    public String gang() {
        return gang;
    }
}
