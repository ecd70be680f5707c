package io.merapi.cli.doctor;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.LostPod;
import io.merapi.client.transport.ApiPath;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The doctor's check for pods that stay Terminating on unreachable nodes, whoever owns them. */
record LostPodCheck(ResourceClient api) {
    private static final int MAX_LISTED_PODS = 10;

    /** Pods are listed only for unreachable nodes, so the check is cheap on a healthy cluster. */
    Finding check(String component) {
        List<LostPod> lost = api.list(Node.class, "", "").stream()
                .filter(LostPod::isUnreachable)
                .flatMap(node ->
                        api
                                .list(Pod.class, "", "&fieldSelector=" + ApiPath.escape("spec.nodeName=" + node.name()))
                                .stream())
                .flatMap(pod -> LostPod.onUnreachableNode(pod, api.now()).stream())
                .toList();
        if (lost.isEmpty()) {
            return new Finding(component, Health.OK, "none is lost on an unreachable node", "");
        }
        String named =
                lost.stream().limit(MAX_LISTED_PODS).map(LostPodCheck::describe).collect(Collectors.joining("; "));
        return new Finding(
                component,
                Health.WARNING,
                (lost.size() == 1 ? "1 is" : lost.size() + " are") + " lost: " + named
                        + (lost.size() > MAX_LISTED_PODS ? "; and more" : ""),
                remedy(lost));
    }

    private static String describe(LostPod lost) {
        TerminatingPod termination = lost.termination();
        String where = lost.pod().key() + " on the unreachable node " + WireValues.quote(termination.node());
        if (!termination.blockingFinalizers().isEmpty()) {
            return where + ", kept by the finalizers " + String.join(", ", termination.blockingFinalizers());
        }
        return termination.writableVolume() == null
                ? where
                : where + ", which may still be writing to volume " + WireValues.quote(termination.writableVolume());
    }

    private static String remedy(List<LostPod> lost) {
        var steps = new ArrayList<String>();
        String nodes = lost.stream()
                .map(LostPod::termination)
                .filter(termination -> termination.blockingFinalizers().isEmpty())
                .map(TerminatingPod::node)
                .distinct()
                .collect(Collectors.joining(" "));
        if (lost.stream()
                .anyMatch(each -> !each.termination().blockingFinalizers().isEmpty())) {
            steps.add("have the finalizers removed");
        }
        if (!nodes.isEmpty()) {
            steps.add("once a machine is known to be off, delete its node, or run: kubectl taint node " + nodes + " "
                    + TerminatingPod.OUT_OF_SERVICE);
        }
        return String.join("; ", steps);
    }
}
