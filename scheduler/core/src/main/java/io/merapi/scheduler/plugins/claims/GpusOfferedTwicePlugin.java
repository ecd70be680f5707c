package io.merapi.scheduler.plugins.claims;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps a node whose cards are offered both by a device plugin and by a DRA driver from running more than it has. Neither
 * knows what the other has handed out, so each would otherwise fill all the cards. It is always on.
 */
public record GpusOfferedTwicePlugin(ClusterCache cache) implements PerNodeFilterPlugin {
    public static final PluginFactory ALWAYS_ON = cache -> List.of(new GpusOfferedTwicePlugin(cache));

    @Override
    public PodScope scope() {
        return PodScope.where((_, pod) -> appliesTo(pod));
    }

    private boolean appliesTo(PodSetKey pod) {
        return cache.nodes().anyOffersGpusTwice()
                && (cache.resources().hasGpus(pod.shape().request())
                        || pod.constraints().own().hasDeviceClaims());
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of();
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        if (appliesTo(pod.podSetKey())) {
            checks.require(
                    node -> !node.offersGpusTwice() || fits(pod, node),
                    () ->
                            "have too few free GPUs, counting those in use through their device plugin and through DRA together");
        }
    }

    private boolean fits(PodContext pod, NodeInfo node) {
        Assignment own = pod.currentAssignment();
        ResourceVector charge = own != null
                ? own.request()
                : requireNonNull(node.pool())
                        .leastCharge(pod.podSetKey().shape())
                        .plus(cache.claims().deviceChargeOn(pod.constraints(), node.facts()));
        Predicate<Assignment> counts = other -> own == null
                || pod.mustAvoid(other)
                || (!other.equals(own)
                        && other.state() == Assignment.State.HELD
                        && pod.gang().equals(other.gang()));
        long asked = charge.get(ResourceIndex.ANY_GPU);
        return asked == 0
                || asked + node.requested(counts).get(ResourceIndex.ANY_GPU)
                        <= node.allocatable().get(ResourceIndex.ANY_GPU);
    }
}
