package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.FreeCapacity;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.cards.ReplicatedCards;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains a wait that is caused by the shared cards of nodes whose other resources would do. */
final class CardFitExplainer {
    private CardFitExplainer() {}

    /** Null unless some node would take more of the pods if its cards had more free. */
    static @Nullable WaitReason explain(PlacementAttempt attempt) {
        int pods = attempt.request.minimum().total();
        String need = need(
                attempt,
                pool -> pool.buckets().stream().map(bucket -> new Nodes(bucket.nodeClass(), bucket.capacity())));
        return need == null
                ? null
                : new WaitReason(
                        WaitReason.Code.NOT_ENOUGH_RESOURCES,
                        "waiting for a shared GPU: " + (pods == 1 ? "" : pods + " pods must start together, and ")
                                + need);
    }

    /** What a pod needs of a card, if that limits how many fit on empty nodes. Otherwise null. */
    static @Nullable String needOnEmptyNodes(PlacementAttempt attempt) {
        return need(
                attempt,
                pool -> pool.classes().stream().map(nodeClass -> new Nodes(nodeClass, nodeClass.capacityWhenEmpty())));
    }

    private record Nodes(NodeClass nodeClass, FreeCapacity capacity) {}

    private static @Nullable String need(PlacementAttempt attempt, Function<Pool, Stream<Nodes>> nodesOf) {
        int pods = attempt.request.minimum().total();
        for (GangRequest.PodSet podSet : attempt.request.podSets()) {
            Shape shape = podSet.shape();
            for (Pool pool : attempt.usablePools(podSet).pools()) {
                if (pool.cards().serve(shape.request())
                        && nodesOf.apply(pool)
                                .anyMatch(nodes -> attempt.allows(podSet, nodes.nodeClass())
                                        && nodes.capacity().copies(shape)
                                                < Math.min(
                                                        pods,
                                                        shape.request()
                                                                .copiesIn(nodes.capacity()
                                                                        .resources())))) {
                    return podSet.describe() + " needs " + describe(shape, pool, pods);
                }
            }
        }
        return null;
    }

    private static String describe(Shape shape, Pool pool, int pods) {
        CardSet cards = pool.cards().used(shape.request()).findFirst().orElseThrow();
        boolean kubeletPicks = cards instanceof ReplicatedCards replicas
                && pool.classes().stream()
                        .anyMatch(nodes -> nodes.traits().allocatable().get(cards.resource()) > replicas.sharedBy());
        return cards.describe(shape.cards())
                + (shape.cards().needsOwnCard() && pods > 1
                        ? ", which it may not share with another pod of the gang "
                                + shape.cards().ownCardHint()
                        : "")
                + (kubeletPicks
                        ? "; on a node with several cards the kubelet picks the card, so the pod must fit on any of them"
                        : "");
    }
}
