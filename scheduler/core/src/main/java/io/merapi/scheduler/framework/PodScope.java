package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** The pods that a {@link PerNodePlugin} must be called for. */
public final class PodScope {
    /** All pods. Always correct, but every placement then looks at single nodes. */
    public static final PodScope EVERY_POD = new PodScope(null);

    /**
     * The pods that are checked node by node under any configuration, so that this scope costs nothing: those with host
     * ports, inter-pod affinity, topology spread, claims or a scoring strategy of their own, those that another pod's
     * selector matches, and those of a gang with topology constraints.
     */
    public static final PodScope CONSTRAINED_PODS = new PodScope(null);

    private final @Nullable BiPredicate<Gang, PodSetKey> test;

    private PodScope(@Nullable BiPredicate<Gang, PodSetKey> test) {
        this.test = test;
    }

    /** The pods that pass a test. The test runs for each placement, so it must be cheap. */
    public static PodScope where(BiPredicate<Gang, PodSetKey> test) {
        return new PodScope(test);
    }

    /** Null for the two constants, which {@link Framework} recognizes. */
    @Nullable
    BiPredicate<Gang, PodSetKey> test() {
        return test;
    }
}
