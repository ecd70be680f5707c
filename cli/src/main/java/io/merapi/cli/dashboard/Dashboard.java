package io.merapi.cli.dashboard;

import io.merapi.cli.why.ExplainedWorkload;
import io.merapi.cli.why.KubectlRemedyFactory;
import io.merapi.cli.why.Viewer;
import io.merapi.cli.why.WaitExplainer;
import io.merapi.cli.why.WaitExplanation;
import io.merapi.cli.why.WhyAnswer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The routes that the page fetches. */
public final class Dashboard {
    private Dashboard() {}

    /** For a source that has no API server to ask. */
    public static DashboardServer serve(int port, ClusterSource cluster) {
        return serve(port, cluster, (namespace, name) -> explainFromView(cluster.current(), namespace, name));
    }

    /** Explains a job from the view alone, without the notes on its owner. */
    public static WhyAnswer explainFromView(ClusterView view, String namespace, String name) {
        WaitExplanation job = WaitExplainer.explain(
                view.snapshot(),
                ExplainedWorkload.find(view.snapshot(), namespace, name),
                new KubectlRemedyFactory(List.of()),
                () -> false,
                List.of(),
                Viewer.UNRESTRICTED);
        return new WhyAnswer(null, job, List.of());
    }

    /** With the port 0, any free port is taken. */
    public static DashboardServer serve(int port, ClusterSource cluster, WhyRoute.Explainer explainer) {
        var state = new StateRoute(cluster::current);
        var nodePanels = new PerView<>(NodePanelsBuilder::new);
        Map<String, DashboardServer.Route> routes = new HashMap<>();
        routes.put("status", _ -> cluster.status());
        routes.put("state", state);
        routes.put("nodes", query -> nodePanels.of(state.lastView()).build(query));
        routes.put("usage", new UsageRoute(cluster));
        routes.put("job", query -> JobDetail.of(cluster.current(), query));
        routes.put("why", new WhyRoute(explainer));
        return new DashboardServer(port, routes);
    }
}
