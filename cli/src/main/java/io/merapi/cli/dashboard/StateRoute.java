package io.merapi.cli.dashboard;

import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers with the {@link PageData}, which it computes once for each view of the cluster. */
final class StateRoute implements DashboardServer.Route {
    private final Supplier<ClusterView> currentView;
    private final PerView<JsonBody> body = new PerView<>(view -> new JsonBody(PageData.of(view)));
    private volatile @Nullable ClusterView lastView;

    StateRoute(Supplier<ClusterView> currentView) {
        this.currentView = currentView;
    }

    /** A request that has waited for another takes the view only then, so that it does not compute an old one. */
    @Override
    public synchronized JsonBody answer(Map<String, String> query) {
        ClusterView view = currentView.get();
        JsonBody answer = body.of(view);
        lastView = view;
        return answer;
    }

    /** The view of the last answer, whose usage is already computed. In a large cluster, that takes seconds. */
    ClusterView lastView() {
        return Objects.requireNonNullElseGet(lastView, currentView);
    }
}
