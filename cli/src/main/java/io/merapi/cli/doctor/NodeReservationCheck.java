package io.merapi.cli.doctor;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.nodes.NodeReservationSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import java.util.ArrayList;
import java.util.List;

/** The doctor's check that each NodeReservation can do what it is meant to. */
final class NodeReservationCheck {
    private static final int MAX_PROBLEMS = 10;

    private NodeReservationCheck() {}

    static Finding check(String component, ResourceClient api) {
        ClusterLister.KindListing reservations = ClusterLister.list(api, NodeReservation.class, "");
        if (!reservations.complete()) {
            return Finding.hidden(component);
        }
        var objects = new ArrayList<>(reservations.objects());
        if (!objects.isEmpty()) {
            objects.addAll(api.list(Node.class, "", ""));
            objects.addAll(api.list(Queue.class, "", ""));
        }
        return check(component, new ClusterSnapshot(api.now(), ClusterSnapshot.SchedulerSettings.BUILT_IN, objects));
    }

    static Finding check(String component, ClusterSnapshot cluster) {
        List<NodeReservationSummary> all = NodeReservationSummary.allIn(cluster);
        List<String> problems = all.stream()
                .flatMap(each -> each.problems().stream().map(problem -> each.name() + ": " + problem))
                .limit(MAX_PROBLEMS)
                .toList();
        if (!problems.isEmpty()) {
            return new Finding(component, Health.WARNING, String.join("; ", problems), "kubectl get nodereservations");
        }
        return new Finding(
                component,
                Health.OK,
                all.isEmpty()
                        ? "none is planned"
                        : all.size() + " active or planned, the first from "
                                + all.getFirst().start(),
                "");
    }
}
