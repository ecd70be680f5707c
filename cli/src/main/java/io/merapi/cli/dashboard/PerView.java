package io.merapi.cli.dashboard;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps what was computed from a view of the cluster, until another view is asked about. */
final class PerView<T> {
    private final Function<ClusterView, T> compute;
    private @Nullable ClusterView view;
    private @Nullable T value;

    PerView(Function<ClusterView, T> compute) {
        this.compute = compute;
    }

    synchronized T of(ClusterView current) {
        if (value == null || !current.equals(view)) {
            value = compute.apply(current);
            view = current;
        }
        return value;
    }
}
