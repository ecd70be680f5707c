package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.GpuRules;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks that the scheduler has repaired every node that holds more than its allocatable, as a late bind or a shrinking
 * node can cause.
 */
public record NodeOvercommitChecker(RecordedObjects store) {
    /**
     * An overcommitted node is excused if other schedulers' pods alone exceed it, or the pods that already ran when the
     * scheduler became the leader.
     */
    public void check(Instant schedulerLeadsSince) {
        for (ObjectView node : store.all(Node.class)) {
            if (!node.isSchedulable() || fit(podsOn(node), node)) {
                continue;
            }
            Set<String> pods = podsOn(node).map(pod -> pod.uid()).collect(Collectors.toSet());
            Stream<ObjectView> inherited = store.history().stream()
                    .filter(change -> pods.contains(change.object().uid())
                            && change.at().isBefore(schedulerLeadsSince)
                            && change.object().phase().equals("Running")
                            && !change.before().phase().equals("Running"))
                    .map(ObjectChange::object);
            Stream<ObjectView> foreign = podsOn(node).filter(pod -> !pod.usesOurScheduler());
            InvariantViolation.throwUnless(
                    !fit(foreign, node) || !fit(inherited, node), () -> node + " stays overbooked");
        }
    }

    private static boolean fit(Stream<ObjectView> pods, ObjectView node) {
        List<ObjectView> all = pods.toList();
        return CpusAndGpus.sum(all.stream()).fitsIn(node.allocatable())
                && !GpuRules.mayOverbookACard(all.stream().map(ObjectView::request));
    }

    private Stream<ObjectView> podsOn(ObjectView node) {
        return store.pods()
                .filter(pod ->
                        pod.occupiesNode() && !pod.isTerminating() && pod.node().equals(node.name()));
    }
}
