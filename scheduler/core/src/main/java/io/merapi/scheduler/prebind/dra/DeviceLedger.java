package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.DeviceCounting;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DeletedDraObject;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimTemplateFacts;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for Dynamic Resource Allocation. It finds devices for pods' ResourceClaims, and sets them aside until
 * the allocation is seen in the claim's status.
 */
public final class DeviceLedger implements ClaimLedger<DraFacts, PodResourceClaims> {
    public static final List<WatchedKind<?, DraFacts>> WATCHED_KINDS = List.of(
            new WatchedKind<DeviceClass, DraFacts>(
                    DeviceClass.class,
                    DeviceClassFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLASS, ref)),
            new WatchedKind<ResourceSlice, DraFacts>(
                    ResourceSlice.class,
                    ResourceSliceFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.SLICE, ref)),
            new WatchedKind<ResourceClaim, DraFacts>(
                    ResourceClaim.class,
                    ResourceClaimFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLAIM, ref)),
            new WatchedKind<ResourceClaimTemplate, DraFacts>(
                    ResourceClaimTemplate.class,
                    ResourceClaimTemplateFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.TEMPLATE, ref)),
            DeviceTaintRules.watched(DeviceTaintRule.class),
            DeviceTaintRules.watched(DeviceTaintRuleFacts.V1beta2.class),
            DeviceTaintRules.watched(DeviceTaintRuleFacts.V1.class));

    private final Map<String, DeviceClassFacts> classes = new HashMap<>();
    private final ResourceSliceCache sliceCache = new ResourceSliceCache();
    private final ResourceClaimCache claimCache = new ResourceClaimCache();
    private final CompiledSelectorCache selectors = new CompiledSelectorCache();
    private final DeviceTaintRules taintRules = new DeviceTaintRules();
    private final DeviceMatcher matcher = new DeviceMatcher(classes, selectors, taintRules);
    private final ResourceClaimValidator validator = new ResourceClaimValidator(classes, selectors);
    private final AbandonedClaims abandoned = new AbandonedClaims(claimCache);
    private final DeviceAccounting accounting;
    private final DeviceInventory inventory;
    private final DeviceUsers users;
    private final DeviceSearch search;
    private boolean apiServed = true;

    /** {@code isUnfinishedPod} is given a pod's UID. */
    public DeviceLedger(ResourceIndex resources, Predicate<String> isUnfinishedPod, Supplier<Instant> clock) {
        accounting = new DeviceAccounting(resources, sliceCache, matcher);
        inventory = new DeviceInventory(sliceCache, matcher, accounting);
        users = new DeviceUsers(claimCache, accounting, isUnfinishedPod, clock);
        search = new DeviceSearch(claimCache, sliceCache, matcher, validator, accounting, users);
    }

    public DeviceInventory inventory() {
        return inventory;
    }

    public DeviceUsers users() {
        return users;
    }

    /** {@code capacities} are the device capacities that any queue's spec names. */
    public void configure(DeviceCounting counting, Set<String> capacities) {
        if (accounting.configure(counting, capacities)) {
            inventory.changed(true);
        }
    }

    @Override
    public boolean apply(DraFacts facts) {
        boolean changed = store(facts);
        DeletedDraObject.Kind deleted = facts instanceof DeletedDraObject object ? object.kind() : null;
        if (facts instanceof ResourceClaimFacts || deleted == DeletedDraObject.Kind.CLAIM) {
            users.refresh(ClaimName.of(facts.ref()));
        } else if (changed
                && !(facts instanceof ResourceClaimTemplateFacts)
                && deleted != DeletedDraObject.Kind.TEMPLATE) {
            inventory.changed(facts instanceof DeviceClassFacts || deleted == DeletedDraObject.Kind.CLASS);
        }
        return changed;
    }

    private boolean store(DraFacts facts) {
        return switch (facts) {
            case DeviceClassFacts deviceClass ->
                !deviceClass.equals(classes.put(deviceClass.ref().name(), deviceClass));
            case ResourceSliceFacts slice -> sliceCache.put(slice);
            case ResourceClaimFacts claim -> {
                abandoned.observe(claim);
                yield claimCache.put(claim);
            }
            case ResourceClaimTemplateFacts template -> claimCache.putTemplate(template);
            case DeviceTaintRuleFacts rule -> taintRules.put(rule);
            case DraApiFacts(boolean served) -> {
                boolean changed = served != apiServed;
                apiServed = served;
                yield changed;
            }
            case DeletedDraObject(DeletedDraObject.Kind kind, ObjectRef object) ->
                switch (kind) {
                    case CLASS -> classes.values().removeIf(known -> known.ref().equals(object));
                    case SLICE -> sliceCache.remove(object);
                    case CLAIM -> claimCache.remove(object);
                    case TEMPLATE -> claimCache.removeTemplate(object);
                    case TAINT_RULE -> taintRules.remove(object);
                };
        };
    }

    @Override
    public @Nullable ClaimProblem claimProblem(PodResourceClaims podClaims) {
        if (!apiServed && !podClaims.claims().isEmpty()) {
            return ResourceClaimValidator.API_NOT_SERVED;
        }
        for (int entry = 0; entry < podClaims.claims().size(); entry++) {
            PodResourceClaims.ResourceClaimReference reference =
                    podClaims.claims().get(entry);
            ClaimProblem problem = switch (reference.source()) {
                case UNKNOWN ->
                    ResourceClaimValidator.unsupported(
                            "entry " + reference.name() + " of resourceClaims",
                            "neither a claim's name nor a template's");
                case NOT_YET_GENERATED ->
                    new ClaimProblem(
                            "the ResourceClaim for " + reference.name() + " has not been made from its template yet",
                            false);
                case TEMPLATE -> {
                    ResourceClaimFacts claim = claimCache.claimOf(podClaims, entry);
                    yield claim != null
                            ? validator.findProblem(claim)
                            : new ClaimProblem("ResourceClaimTemplate " + reference.name() + " does not exist", false);
                }
                case NAMED, GENERATED -> claimProblem(podClaims.pod(), reference);
            };
            if (problem != null) {
                return problem;
            }
        }
        return null;
    }

    private @Nullable ClaimProblem claimProblem(ObjectRef pod, PodResourceClaims.ResourceClaimReference wanted) {
        ResourceClaimState state = claimCache.find(new ClaimName(pod.namespace(), wanted.name()));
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
        DeviceAllocation allocation = state.allocation();
        if (allocation == null) {
            return validator.findProblem(claim);
        }
        return allocation.hasBindingConditions()
                ? ResourceClaimValidator.unsupported(claim.displayName(), "binding conditions")
                : null;
    }

    @Override
    public @Nullable String filterReason(PodResourceClaims podClaims, NodeFacts node) {
        return search.fit(podClaims, node).failure();
    }

    /** For a node that passes the filter: whether the pod can have devices there whose charge is allowed. */
    public boolean fitsWithin(PodResourceClaims podClaims, NodeFacts node, Predicate<ResourceVector> allowed) {
        return search.fitWithin(podClaims, node, allowed) != null;
    }

    /** What the pod's devices would be charged on the node. It is nothing if the pod cannot have them. */
    public ResourceVector chargeOn(PodResourceClaims podClaims, NodeFacts node) {
        return claimProblem(podClaims) == null ? search.chargeOf(search.fit(podClaims, node)) : ResourceVector.NONE;
    }

    /** The pod's claims that could be allocated, and that no queue is charged for. */
    public List<ResourceClaimFacts> unchargedClaims(PodResourceClaims podClaims) {
        return claimCache.claimsOf(podClaims).stream()
                .filter(claim -> (claim.standsForTemplate() || !users.isCharged(ClaimName.of(claim.ref())))
                        && validator.findProblem(claim) == null)
                .toList();
    }

    /**
     * The score is 1 if every request gets its first subrequest, and falls with each that is skipped. It is 0 if an
     * existing allocation would have to be redone.
     */
    @Override
    public double score(PodResourceClaims podClaims, NodeFacts node) {
        if (podClaims.claims().isEmpty()) {
            return 1;
        }
        DeviceSearch.Fit fit = search.fit(podClaims, node);
        if (fit.failure() != null || fit.toAllocate().stream().anyMatch(claim -> claim.allocation() != null)) {
            return 0;
        }
        int skipped = 0;
        int subRequests = 0;
        ChosenDevice last = null;
        for (ChosenDevice choice : fit.chosen()) {
            boolean repeated = last != null
                    && last.isFor(choice.claim())
                    && last.request().name().equals(choice.request().name());
            if (!repeated && choice.request().subRequests().size() > 1) {
                skipped += choice.request().subRequests().indexOf(choice.subRequest());
                subRequests += choice.request().subRequests().size();
            }
            last = choice;
        }
        return subRequests == 0 ? 1 : 1 - (double) skipped / subRequests;
    }

    @Override
    public AssumedClaims assume(PodResourceClaims podClaims, NodeFacts node) {
        return assume(podClaims, node, _ -> true);
    }

    /** Like {@link #assume(PodResourceClaims, NodeFacts)}, for a node on which the pod {@link #fitsWithin} the limit. */
    public AssumedClaims assume(PodResourceClaims podClaims, NodeFacts node, Predicate<ResourceVector> allowed) {
        DeviceSearch.Fit fit =
                requireNonNull(search.fitWithin(podClaims, node, allowed), "the devices' charge is not allowed");
        if (fit.failure() != null) {
            throw new IllegalStateException(node.name() + " is among the nodes that " + fit.failure());
        }
        String pod = podClaims.pod().uid();
        var forTemplates = new ArrayList<PodDevices.Held>(0);
        for (ResourceClaimFacts claim : fit.toAllocate()) {
            var pending = PendingAllocation.of(claim, fit.chosen(), matcher, pod, node.name());
            if (claim.standsForTemplate()) {
                forTemplates.add(
                        new PodDevices.Held(claim.spec(), pending.allocation().results()));
            } else {
                requireNonNull(claimCache.find(ClaimName.of(claim.ref()))).assumeAllocation(pending);
            }
        }
        List<ResourceClaimState> claims = ClaimName.of(podClaims).stream()
                .map(name -> requireNonNull(claimCache.find(name), name.name()))
                .toList();
        claims.forEach(claim -> claim.addAssumedPod(pod));
        return new AssumedDevices(pod, claims, forTemplates, node, sliceCache, users);
    }

    /**
     * Devices are counted through their claims, which outlive the pod. Counting the pod only keeps its reservations
     * from being rolled back.
     */
    @Override
    public ClaimUsage countBound(PodResourceClaims podClaims, String node) {
        return podClaims.claims().isEmpty()
                ? () -> {}
                : claimCache.countBound(podClaims.pod().uid());
    }

    /** Adds {@link AbandonedClaims} to the {@link #cleanupWrites}. Returns when to call it again, or null. */
    public @Nullable Instant releaseAbandonedClaims(Predicate<String> isUnplacedPod, Instant now) {
        return abandoned.release(isUnplacedPod, now);
    }

    /**
     * The writes that complete a rollback. Those of {@link AssumedClaims#rollbackWrites} may have failed with a
     * conflict, or lost the race with the write that they were to prevent. Call it outside trials, after facts were
     * applied or assumed claims released.
     */
    public List<ClaimWrite> cleanupWrites() {
        return claimCache.cleanupWrites();
    }
}
