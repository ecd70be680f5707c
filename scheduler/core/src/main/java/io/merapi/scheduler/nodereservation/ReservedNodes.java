package io.merapi.scheduler.nodereservation;

import static java.util.Objects.requireNonNull;

import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeReservationCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Pool;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is on the nodes of one NodeReservation.
 *
 * @param remaining while it is active, our pods on its nodes that it would not let start there, terminating ones too
 */
record ReservedNodes(int count, List<PodInfo> remaining) {
    static final ReservedNodes NONE = new ReservedNodes(0, List.of());

    static ReservedNodes of(NodeReservationTerms reservation, ClusterCache cache) {
        List<Pool> pools = cache.nodes().pools().stream()
                .filter(pool -> pool.nodeReservations().contains(reservation.name()))
                .toList();
        return new ReservedNodes(
                pools.stream()
                        .flatMap(pool -> pool.classes().stream())
                        .mapToInt(NodeClass::size)
                        .sum(),
                reservation.isActiveAt(cache.now())
                        ? pools.stream()
                                .flatMap(pool -> remainingIn(pool, reservation, cache.nodeReservations()))
                                .sorted(PodInfo.ORDER)
                                .toList()
                        : List.of());
    }

    private static Stream<PodInfo> remainingIn(
            Pool pool, NodeReservationTerms reservation, NodeReservationCache reservations) {
        return pool.buckets().stream()
                .flatMap(bucket -> bucket.nodes().stream())
                .flatMap(node -> node.assignments().stream())
                .filter(assignment -> assignment.state() == Assignment.State.BOUND
                        && reservations.shutsOut(reservation, assignment.queue(), pool))
                .flatMap(assignment -> Stream.ofNullable(assignment.pod()))
                .filter(pod -> pod.facts().ours());
    }

    /** The remaining pods that are not on their way out, by their gangs. */
    Map<Gang, List<PodInfo>> stayingByGang() {
        return remaining.stream()
                .filter(pod -> pod.stage() != PodStage.LEAVING && pod.gang() != null)
                .collect(Collectors.groupingBy(
                        pod -> requireNonNull(pod.gang()), LinkedHashMap::new, Collectors.toList()));
    }
}
