package io.merapi.cli.dashboard;

import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers with the {@link PageData}, which it computes once for each view of the cluster. */
final class StateRoute implements DashboardServer.Route {
    private final Supplier<ClusterView> currentView;
    private @Nullable ClusterView view;
    private @Nullable JsonBody body;

    StateRoute(Supplier<ClusterView> currentView) {
        this.currentView = currentView;
    }

    @Override
    public synchronized JsonBody answer(Map<String, String> query) {
        ClusterView current = currentView.get();
        if (body == null || !current.equals(view)) {
            body = new JsonBody(PageData.of(current));
            view = current;
        }
        return body;
    }
}
