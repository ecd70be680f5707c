package io.merapi.cli.dashboard;

import java.util.HashMap;
import java.util.Map;

/** The routes that the page fetches. */
public final class Dashboard {
    private Dashboard() {}

    /** With the port 0, any free port is taken. */
    public static DashboardServer serve(int port, ClusterSource cluster) {
        Map<String, DashboardServer.Route> routes = new HashMap<>();
        routes.put("status", _ -> cluster.status());
        routes.put("state", new StateRoute(cluster::current));
        return new DashboardServer(port, routes);
    }
}
