package io.merapi.scheduler.facts.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuLimits;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a pod requires of a node, regardless of which other pods run there.
 *
 * @param claimsDevices whether it has ResourceClaims. What they ask for is in its {@link PodConstraints}
 * @param unsupported a request of the pod that the scheduler cannot honour, or null. Such a pod stays pending
 */
public record PodNodeRequirements(
        Map<String, Long> requests,
        NodeConstraints constraints,
        HardwareRequirement hardware,
        CardRequest cards,
        boolean claimsDevices,
        @Nullable String unsupported) {

    public static PodNodeRequirements ofUnbound(PartialPodSpec pod, String gpuKind) {
        PodNodeRequirements requirements = of(() -> PodResources.requests(pod), constraints(pod))
                .withCards(cardsOf(pod))
                .withClaimsDevices(!pod.resourceClaims().isEmpty());
        for (String resource : requirements.requests.keySet()) {
            if (DeviceResources.isDevice(resource)) {
                return requirements.withUnsupported(
                        "a request for " + WireValues.quote(resource) + " in place of a ResourceClaim");
            }
            if (Quantities.countsGpus(resource) || resource.equals(Keys.GPU_MEMORY)) {
                return new PodNodeRequirements(
                        Map.of(),
                        requirements.constraints,
                        HardwareRequirement.ANY,
                        CardRequest.NONE,
                        false,
                        resource.startsWith(Keys.GPU_OF_KIND)
                                ? "a request for " + WireValues.quote(resource) + " in place of the annotation "
                                        + Keys.GPU_KINDS
                                : "a request for " + Keys.ANY_GPU
                                        + " that the webhook gpupod.merapi.io did not rewrite when the pod was created");
            }
        }
        return requirements.withGpuKind(gpuKind);
    }

    public PodNodeRequirements withGpuKind(String gpuKind) {
        return gpuKind.isEmpty() ? this : withHardware(new HardwareRequirement(gpuKind, List.of()));
    }

    private PodNodeRequirements withHardware(HardwareRequirement other) {
        return new PodNodeRequirements(requests, constraints, other, cards, claimsDevices, unsupported);
    }

    private PodNodeRequirements withClaimsDevices(boolean any) {
        return any == claimsDevices
                ? this
                : new PodNodeRequirements(requests, constraints, hardware, cards, any, unsupported);
    }

    /** An earlier cause is kept. */
    public PodNodeRequirements withUnsupported(String cause) {
        return unsupported != null
                ? this
                : new PodNodeRequirements(requests, constraints, hardware, cards, claimsDevices, cause);
    }

    public PodNodeRequirements withCards(CardRequest other) {
        return other.equals(cards)
                ? this
                : new PodNodeRequirements(requests, constraints, hardware, other, claimsDevices, unsupported);
    }

    /** Has no effect on a pod without an extended resource, so that such pods of all gangs keep equal shapes. */
    public PodNodeRequirements withCardSharing(CardRequest.Sharing sharing) {
        return sharing == cards.sharing() || requests.keySet().stream().noneMatch(resource -> resource.contains("/"))
                ? this
                : withCards(cards.withSharing(sharing));
    }

    /** The largest budget of any container counts for each of the pod's units. */
    private static CardRequest cardsOf(PartialPodSpec pod) {
        return CardRequest.NONE.withBudget(pod.gpuMemoryBudget());
    }

    public PodNodeRequirements withArchitectures(List<String> architectures) {
        return architectures.equals(hardware.architectures())
                ? this
                : withHardware(new HardwareRequirement(hardware.gpuKind(), architectures));
    }

    /** The requirements that the pod will have once the controller has given it GPUs of this kind. */
    public PodNodeRequirements withGpus(GpuRequest request, ResolvedGpuKind resolved) {
        GpuKindSpec kind = resolved.spec();
        var more = new HashMap<>(requests);
        GpuLimits.of(request, resolved)
                .forEach((resource, amount) -> more.merge(resource, amount, ResourceVector::sum));
        more.merge(Quantities.MEMORY, request.hostMemory(kind), ResourceVector::sum);
        return new PodNodeRequirements(
                QuantityParser.clampRequests(more),
                constraints.and(kind.nodeSelector(), kind.tolerations()),
                new HardwareRequirement(resolved.name(), hardware.architectures()),
                cards.withBudget(request.budgetOn(resolved)),
                claimsDevices,
                unsupported);
    }

    /**
     * For a bound pod, usually only the requests still matter.
     *
     * @param withConstraints whether to keep its node selector, affinity and tolerations too, to predict those of its
     *     group's later pods
     */
    public static PodNodeRequirements ofBound(PartialPod pod, boolean withConstraints) {
        return of(() -> PodResources.requests(pod), withConstraints ? constraints(pod.spec()) : NodeConstraints.NONE)
                .withCards(cardsOf(pod.spec()));
    }

    private static NodeConstraints constraints(PartialPodSpec pod) {
        Affinity affinity = requireNonNullElse(pod.affinity(), new Affinity());
        return NodeConstraints.of(pod.nodeSelector(), affinity.getNodeAffinity(), pod.tolerations());
    }

    public static PodNodeRequirements of(TaskShapes.PodRequirements pod) {
        return of(
                        () -> QuantityParser.parseSaturating(pod.requests()),
                        NodeConstraints.of(pod.nodeSelector(), pod.nodeAffinity(), pod.tolerations()))
                .withClaimsDevices(!pod.resourceClaims().isEmpty());
    }

    private static PodNodeRequirements of(Supplier<Map<String, Long>> requests, NodeConstraints nodeConstraints) {
        try {
            return new PodNodeRequirements(
                    QuantityParser.clampRequests(requests.get()),
                    nodeConstraints,
                    HardwareRequirement.ANY,
                    CardRequest.NONE,
                    false,
                    null);
        } catch (IllegalArgumentException e) {
            return new PodNodeRequirements(
                    Map.of(),
                    nodeConstraints,
                    HardwareRequirement.ANY,
                    CardRequest.NONE,
                    false,
                    "requests that cannot be counted (" + e.getMessage() + ")");
        }
    }
}
