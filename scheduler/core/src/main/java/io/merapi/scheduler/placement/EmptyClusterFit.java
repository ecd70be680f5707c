package io.merapi.scheduler.placement;

import java.util.stream.Stream;

/** Tests whether a request could fit if no other pod were running. */
final class EmptyClusterFit {
    private EmptyClusterFit() {}

    /** Whether it is certain that the pods would not fit even if nothing else ran. */
    static boolean isImpossible(PlacementAttempt attempt) {
        GangRequest request = attempt.request;
        if (!request.unmetMinimum(attempt::capacityWhenEmpty).isMet()) {
            return true;
        }
        if (!request.hasMixedShapes()) {
            // All pod sets have the same shape here, so they compete for the same capacity.
            return request.minimum().total() > 1
                    && !request.podSets().isEmpty()
                    && request.minimum().total()
                            > attempt.capacityWhenEmpty(request.podSets().getFirst());
        }
        return attempt.search(
                        request,
                        attempt.usableNodeClasses()
                                .flatMap(nodeClass -> Stream.generate(() -> new BinPackingSearch.Bin(
                                                nodeClass, nodeClass.capacityWhenEmpty(), null))
                                        .limit(Math.min(
                                                nodeClass.size(),
                                                request.minimum().total())))
                                .toList(),
                        new QueueHeadroom())
                instanceof BinPackingSearch.NoPlacement;
    }
}
