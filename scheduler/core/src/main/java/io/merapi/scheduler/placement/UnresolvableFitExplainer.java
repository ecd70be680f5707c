package io.merapi.scheduler.placement;

import io.merapi.api.placement.TooLargeForNodesMessages;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.prebind.dra.ExtendedResourceClasses;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Explains why a request would not fit on the present nodes even if they were empty, like kube-scheduler's
 * UnschedulableAndUnresolvable. No eviction can help such a gang.
 */
public final class UnresolvableFitExplainer {
    private static final int MAX_REASONS = 4;

    private final NodeCache nodeCache;
    private final TopologyFitExplainer topologyErrors;
    private final ResourceIndex resources;
    private final Framework framework;
    private final ExtendedResourceClasses extendedResources;

    public UnresolvableFitExplainer(ClusterCache cache, Framework framework) {
        this.nodeCache = cache.nodes();
        this.topologyErrors = new TopologyFitExplainer(cache, framework);
        this.resources = cache.resources();
        this.framework = framework;
        this.extendedResources = cache.claims().extendedResources();
    }

    /** Null if the pods could fit, or if that is not known. */
    public @Nullable WaitReason of(PlacementAttempt attempt) {
        if (!EmptyClusterFit.isImpossible(attempt)) {
            return null;
        }
        GangRequest request = attempt.request;
        GangMinimum unmet = request.unmetMinimum(podSet -> attempt.capacityWhenEmpty(podSet) > 0 ? podSet.count() : 0);
        if (!unmet.isMet()) {
            PodSet unplaceable = request.podSets().stream()
                    .filter(podSet -> attempt.capacityWhenEmpty(podSet) == 0
                            && (unmet.anyRole() > 0 || unmet.of(podSet.role()) > 0))
                    .findFirst()
                    .orElseThrow();
            return explainNoFeasibleNode(attempt.queue, unplaceable);
        }
        ResourceVector offered = attempt.usableNodeClasses()
                .reduce(
                        ResourceVector.NONE,
                        (sum, nodeClass) -> sum.plus(nodeClass.traits().allocatable(), nodeClass.size()),
                        ResourceVector::plus);
        String cards = CardFitExplainer.needOnEmptyNodes(attempt);
        String pods = TooLargeForNodesMessages.gangOf(request.minimum().total());
        return new WaitReason(
                Code.GANG_TOO_LARGE,
                resources
                        .firstInDisplayOrder(attempt.minResources().excessOver(offered))
                        .map(resource -> pods + " and need " + resources.describe(resource, attempt.minResources())
                                + TooLargeForNodesMessages.EXCEEDS_ALL_NODES)
                        .orElse(pods + " and need " + resources.describe(attempt.minResources())
                                + ", and would not fit on the nodes that they may use even if those were empty"
                                + (cards == null ? "" : ": " + cards)));
    }

    /** Null if the nodes have the devices in total. Unlike the other answers, it changes with the pods' claims. */
    public @Nullable WaitReason ofDevices(PlacementAttempt attempt) {
        ResourceVector least = attempt.devices().least();
        if (least.isZero()) {
            return null;
        }
        ResourceVector offered =
                Pool.sum(attempt.cache.deviceSupply().countingPools(attempt.pools()), Pool::allocatable);
        return resources
                .firstInDisplayOrder(least.excessOver(offered))
                .map(resource -> new WaitReason(
                        Code.GANG_TOO_LARGE,
                        TooLargeForNodesMessages.gangOf(
                                        attempt.request.minimum().total()) + " and need "
                                + resources.describe(resource, least) + TooLargeForNodesMessages.EXCEEDS_ALL_NODES))
                .orElse(null);
    }

    /** Null if the gang has no topology limit, or might fit within it. */
    public @Nullable WaitReason ofTopology(PlacementAttempt attempt, Gang gang) {
        return topologyErrors.explain(attempt, gang);
    }

    /** Null if the nodes that the queue may use have this much in total. */
    public @Nullable WaitReason ofMinResources(QueueInfo queue, ResourceVector minResources) {
        ResourceVector offered = Pool.sum(framework.allowedPools(queue, nodeCache), Pool::allocatable);
        return resources
                .ofMinResources(minResources.excessOver(offered))
                .findFirst()
                .map(resource -> new WaitReason(
                        Code.GANG_TOO_LARGE,
                        "minResources asks for " + resources.describe(resource, minResources)
                                + ", more than the nodes of queue \"" + queue.name() + "\" have in all"))
                .orElse(null);
    }

    private WaitReason explainNoFeasibleNode(QueueInfo queue, PodSet podSet) {
        Shape shape = podSet.shape();
        String unsupported = framework.unsupportedReason(shape);
        if (unsupported != null) {
            return new WaitReason(Code.UNSUPPORTED, unsupported);
        }
        String pod = podSet.describe();
        var reasons = new TreeSet<String>();
        List<ResourceVector> sizes = new ArrayList<>();
        for (Pool pool : nodeCache.pools()) {
            for (NodeClass nodeClass : pool.classes()) {
                String reason = framework.allows(queue, pool)
                        ? framework.filterReason(shape, nodeClass)
                        : "are outside the node groups of queue \"" + queue.name() + "\"";
                if (reason == null) {
                    sizes.add(nodeClass.traits().allocatable());
                } else {
                    reasons.add(reason);
                }
            }
        }
        String excluded = reasons.stream().limit(MAX_REASONS).collect(Collectors.joining(", or "))
                + (reasons.size() > MAX_REASONS ? ", and so on" : "");
        if (sizes.isEmpty()) {
            return new WaitReason(
                    Code.NO_MATCHING_NODE,
                    reasons.isEmpty()
                            ? "the cluster has no nodes"
                            : "no node can take " + pod + ": all nodes " + excluded);
        }
        ResourceVector largest = sizes.stream().reduce(ResourceVector.NONE, ResourceVector::max);
        for (int resource :
                resources.inDisplayOrder(shape.request().excessOver(largest)).toList()) {
            Optional<String> deviceClass = extendedResources.classOf(resources.name(resource));
            if (deviceClass.isPresent()) {
                return new WaitReason(
                        Code.UNSUPPORTED,
                        pod + " needs " + resources.describe(resource, shape.request())
                                + ", which would have to come from DeviceClass " + deviceClass.get()
                                + "; this scheduler does not support extended resources backed by DRA, so ask for the devices in a ResourceClaim");
            }
        }
        String problem = resources
                .firstInDisplayOrder(shape.request().excessOver(largest))
                .map(resource -> resources.describe(resource, shape.request())
                        + TooLargeForNodesMessages.exceedsLargestNode(
                                largest.get(resource), resources.describe(resource, largest)))
                .orElse(resources.describe(shape.request()) + ", and no node that it may use has all of that");
        return new WaitReason(
                Code.POD_TOO_LARGE,
                pod + " needs " + problem + (reasons.isEmpty() ? "" : "; the other nodes " + excluded));
    }
}
