package io.merapi.scheduler.plugins.sharedcards;

import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import java.util.List;
import java.util.Set;

/**
 * Keeps two pods of a gang off the same shared card, unless the gang allows that. Collective libraries such as NCCL
 * fail if two ranks have one GPU. It also keeps a vGPU pod to the cards whose UUIDs it accepts.
 */
public record SharedCardsPlugin(NodeCache nodes) implements PerNodeFilterPlugin {
    public static final PluginFactory ALWAYS_ON = cache -> List.of(new SharedCardsPlugin(cache.nodes()));

    @Override
    public PodScope scope() {
        return PodScope.where((_, pods) -> applies(pods.shape()));
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of();
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        Shape shape = pod.podSetKey().shape();
        if (!pod.isAssigned() && applies(shape)) {
            checks.require(node -> !node.cardOptions(shape, pod.gang()).isEmpty(), () -> reason(shape.cards()));
        }
    }

    private static String reason(CardRequest pod) {
        return pod.limitsUuids()
                ? "have too few cards with room among those that its " + VgpuKeys.USE_UUIDS + " and "
                        + VgpuKeys.AVOID_UUIDS + " allow"
                        + (pod.needsOwnCard() ? ", and that have no other pod of the gang" : "")
                : "have another pod of the gang on each shared card that it could get " + pod.ownCardHint();
    }

    private boolean applies(Shape pod) {
        return (pod.cards().needsOwnCard() || pod.cards().limitsUuids()) && nodes.hasSharedCardsFor(pod);
    }
}
