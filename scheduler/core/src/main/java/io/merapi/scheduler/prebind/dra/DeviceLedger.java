package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.Feed;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.DeletedDraObject;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Dynamic Resource Allocation: finds devices for pods' ResourceClaims, and keeps them until the claims say so themselves. */
public final class DeviceLedger implements ClaimLedger<DraFacts, PodResourceClaims> {
    public static final List<Feed<?, DraFacts>> FEEDS = List.of(
            new Feed<DeviceClass, DraFacts>(
                    DeviceClass.class,
                    DeviceClassFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLASS, ref)),
            new Feed<ResourceSlice, DraFacts>(
                    ResourceSlice.class,
                    ResourceSliceFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.SLICE, ref)),
            new Feed<ResourceClaim, DraFacts>(
                    ResourceClaim.class,
                    ResourceClaimFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLAIM, ref)));

    private final Map<String, DeviceClassFacts> classes = new HashMap<>();
    private final ResourceSliceCache sliceCache = new ResourceSliceCache();
    private final ResourceClaimCache resourceClaimCache = new ResourceClaimCache();
    private final CompiledSelectorCache compiledSelectorCache = new CompiledSelectorCache();
    private final ResourceClaimValidator validator = new ResourceClaimValidator(classes, compiledSelectorCache);

    @Override
    public boolean apply(DraFacts fact) {
        return switch (fact) {
            case DeviceClassFacts deviceClass ->
                !deviceClass.equals(classes.put(deviceClass.ref().name(), deviceClass));
            case ResourceSliceFacts slice -> sliceCache.put(slice);
            case ResourceClaimFacts claim -> resourceClaimCache.put(claim);
            case DeletedDraObject(DeletedDraObject.Kind kind, ObjectRef object) ->
                switch (kind) {
                    case CLASS -> classes.values().removeIf(known -> known.ref().equals(object));
                    case SLICE -> sliceCache.remove(object);
                    case CLAIM -> resourceClaimCache.remove(object);
                };
        };
    }

    @Override
    public @Nullable ClaimProblem claimProblem(PodResourceClaims podClaims) {
        for (PodResourceClaims.ResourceClaimReference resourceClaimReference : podClaims.claims()) {
            ClaimProblem problem = switch (resourceClaimReference.source()) {
                case UNKNOWN ->
                    ResourceClaimValidator.unsupported(
                            "entry " + resourceClaimReference.name() + " of resourceClaims",
                            "neither a claim's name nor a template's");
                case NOT_YET_GENERATED ->
                    new ClaimProblem(
                            "the ResourceClaim for " + resourceClaimReference.name()
                                    + " has not been made from its template yet",
                            false);
                case NAMED, GENERATED -> obstacle(podClaims.pod(), resourceClaimReference);
            };
            if (problem != null) {
                return problem;
            }
        }
        return null;
    }

    private @Nullable ClaimProblem obstacle(ObjectRef pod, PodResourceClaims.ResourceClaimReference wanted) {
        ResourceClaimState state = resourceClaimCache.find(pod.namespace(), wanted.name());
        if (state == null) {
            return new ClaimProblem("ResourceClaim " + wanted.name() + " does not exist", false);
        }
        ResourceClaimFacts claim = state.facts();
        if (claim.deleting()) {
            return new ClaimProblem(claim.displayName() + " is being deleted", false);
        }
        if (wanted.source() == PodResourceClaims.ClaimSource.GENERATED
                && !claim.owner().equals(pod.uid())) {
            return new ClaimProblem(claim.displayName() + " was not made for this pod", false);
        }
        if (state.isFullFor(pod.uid())) {
            return new ClaimProblem(claim.displayName() + " is reserved for as many pods as a claim can be", false);
        }
        DeviceAllocation deviceAllocation = state.allocation();
        if (deviceAllocation == null) {
            return validator.findProblem(claim);
        }
        return deviceAllocation.hasBindingConditions()
                ? ResourceClaimValidator.unsupported(claim.displayName(), "binding conditions")
                : null;
    }

    @Override
    public @Nullable String filterReason(PodResourceClaims podClaims, NodeFacts node) {
        return !podClaims.claims().isEmpty()
                        && fit(podClaims, node).outcome() instanceof DeviceAllocator.NotAllocatable(String cause)
                ? cause
                : null;
    }

    /** Falls with each alternative that is passed over, and is 0 where an allocation would have to be redone. */
    @Override
    public double score(PodResourceClaims podClaims, NodeFacts node) {
        if (podClaims.claims().isEmpty()) {
            return 1;
        }
        NodeFit nodeFit = fit(podClaims, node);
        if (!(nodeFit.outcome() instanceof DeviceAllocator.Allocated(List<ChosenDevice> chosen))
                || nodeFit.toAllocate().stream().anyMatch(claim -> claim.facts().allocation() != null)) {
            return 0;
        }
        int passedOver = 0;
        int options = 0;
        ChosenDevice last = null;
        for (ChosenDevice choice : chosen) {
            boolean repeated = last != null
                    && last.isFor(choice.claim())
                    && last.request().name().equals(choice.request().name());
            if (!repeated && choice.request().subRequests().size() > 1) {
                passedOver += choice.request().subRequests().indexOf(choice.subRequest());
                options += choice.request().subRequests().size();
            }
            last = choice;
        }
        return options == 0 ? 1 : 1 - (double) passedOver / options;
    }

    @Override
    public AssumedClaims assume(PodResourceClaims podClaims, NodeFacts node) {
        NodeFit nodeFit = fit(podClaims, node);
        List<ChosenDevice> chosen = switch (nodeFit.outcome()) {
            case DeviceAllocator.Allocated allocated -> allocated.devices();
            case DeviceAllocator.NotAllocatable notAllocatable ->
                throw new IllegalStateException(node.name() + " is among the nodes that " + notAllocatable.cause());
        };
        String pod = podClaims.pod().uid();
        nodeFit.toAllocate()
                .forEach(claim -> claim.assumeAllocation(PendingAllocation.of(claim.facts(), chosen, classes, pod)));
        List<ResourceClaimState> held = podClaims.claims().stream()
                .map(resourceClaimReference -> stateOf(podClaims, resourceClaimReference))
                .toList();
        held.forEach(claim -> claim.addAssumedPod(pod));
        return new AssumedDevices(pod, held, node, sliceCache);
    }

    /** Devices are counted by their claims, which outlast the pod. This only keeps its reservations from being undone. */
    @Override
    public ClaimUsage countBound(PodResourceClaims podClaims, String node) {
        return podClaims.claims().isEmpty()
                ? () -> {}
                : resourceClaimCache.countBound(podClaims.pod().uid());
    }

    /**
     * The writes that finish what {@link AssumedClaims#rollbackWrites} began: its own may have met a conflict, or been overtaken by the
     * write that they were to forestall. To be asked outside trials, after facts were applied or grants given up.
     */
    public List<ClaimWrite> cleanupWrites() {
        return resourceClaimCache.cleanupWrites();
    }

    /** The open claims are those that need allocating on this node. */
    private record NodeFit(List<ResourceClaimState> toAllocate, DeviceAllocator.Outcome outcome) {
        static NodeFit refused(String cause) {
            return new NodeFit(List.of(), new DeviceAllocator.NotAllocatable(cause));
        }
    }

    private NodeFit fit(PodResourceClaims podClaims, NodeFacts node) {
        String pod = podClaims.pod().uid();
        var toAllocate = new ArrayList<ResourceClaimState>();
        for (PodResourceClaims.ResourceClaimReference wanted : podClaims.claims()) {
            ResourceClaimState claim = stateOf(podClaims, wanted);
            if (!claim.canAddConsumer(pod)) {
                return NodeFit.refused("cannot share " + claim.facts().displayName() + " among more pods");
            }
            DeviceAllocation deviceAllocation = claim.allocation();
            if (deviceAllocation != null && deviceAllocation.nodes().matches(node)) {
                continue;
            }
            if (deviceAllocation != null
                    && !(claim.canReallocateFor(pod) && validator.findProblem(claim.facts()) == null)) {
                return NodeFit.refused(
                        "cannot reach the devices of " + claim.facts().displayName());
            }
            toAllocate.add(claim);
        }
        if (toAllocate.isEmpty()) {
            return new NodeFit(toAllocate, new DeviceAllocator.Allocated(List.of()));
        }
        var deviceAllocator =
                new DeviceAllocator(classes, compiledSelectorCache, resourceClaimCache, sliceCache.devicesOf(node));
        return new NodeFit(
                toAllocate,
                deviceAllocator.allocate(
                        toAllocate.stream().map(ResourceClaimState::facts).toList()));
    }

    private ResourceClaimState stateOf(
            PodResourceClaims podClaims, PodResourceClaims.ResourceClaimReference resourceClaimReference) {
        return requireNonNull(
                resourceClaimCache.find(podClaims.pod().namespace(), resourceClaimReference.name()),
                resourceClaimReference.name());
    }
}
