package io.merapi.cli.dashboard;

import io.merapi.cli.apiserver.ResourceClient;
import java.util.Optional;

/** Where the dashboard gets the cluster that it shows. */
public interface ClusterSource {
    /** The same view is returned until something has changed, so a route may keep what it has computed from it. */
    ClusterView current();

    /** It returns at once, whatever else is being computed. By default, the view is always current. */
    default ConnectionStatus status() {
        String now = current().snapshot().time().toString();
        return new ConnectionStatus(now, now, "");
    }

    /** The client for what the view lacks. It is empty if the view does not come from an API server. */
    default Optional<ResourceClient> client() {
        return Optional.empty();
    }
}
