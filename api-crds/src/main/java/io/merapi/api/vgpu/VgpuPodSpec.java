package io.merapi.api.vgpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialContainer;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.resources.PodResources;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the vGPU contract reads of a pod, besides its total requests. The resources' names can change while a pod
 * exists, so this keeps every extended resource, and is read with the names in force.
 *
 * @param containers each container's extended resources. Empty if the first container has all of the pod's
 * @param initResources the extended resources of its init containers
 * @param annotations those that choose among cards
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record VgpuPodSpec(
        List<Map<String, Long>> containers, List<String> initResources, Map<String, String> annotations) {
    public static final VgpuPodSpec PLAIN = new VgpuPodSpec(List.of(), List.of(), Map.of());

    private static final List<String> ANNOTATIONS = List.of(
            VgpuKeys.USE_TYPES,
            VgpuKeys.AVOID_TYPES,
            VgpuKeys.USE_UUIDS,
            VgpuKeys.AVOID_UUIDS,
            VgpuKeys.MODE,
            VgpuKeys.POD_GROUP_POLICY);

    /** The resources of the contract that Volcano had before vGPU. */
    private static final List<String> LEGACY_RESOURCES = List.of("volcano.sh/gpu-memory", "volcano.sh/gpu-number");

    public VgpuPodSpec {
        containers = WireValues.listOrEmpty(containers);
        initResources = WireValues.listOrEmpty(initResources);
        annotations = WireValues.mapOrEmpty(annotations);
    }

    public static VgpuPodSpec of(PartialPodSpec pod, Map<String, String> annotations) {
        if (!anyExtended(pod.containers()) && !anyExtended(pod.initContainers())) {
            return PLAIN;
        }
        var own = new TreeMap<String, String>();
        for (String key : ANNOTATIONS) {
            Optional.ofNullable(annotations.get(key)).ifPresent(value -> own.put(key, value));
        }
        List<String> initResources = pod.initContainers().stream()
                .flatMap(container -> extended(container).keySet().stream())
                .distinct()
                .toList();
        boolean allInFirst = pod.containers().size() == 1 && initResources.isEmpty();
        return allInFirst && own.isEmpty()
                ? PLAIN
                : new VgpuPodSpec(
                        allInFirst
                                ? List.of()
                                : pod.containers().stream()
                                        .map(VgpuPodSpec::extended)
                                        .toList(),
                        initResources,
                        own);
    }

    private static boolean anyExtended(List<PartialContainer> containers) {
        for (PartialContainer container : containers) {
            if (anyExtended(container.resources().limits())
                    || anyExtended(container.resources().requests())) {
                return true;
            }
        }
        return false;
    }

    private static boolean anyExtended(Map<String, Quantity> amounts) {
        for (String resource : amounts.keySet()) {
            if (resource.contains("/")) {
                return true;
            }
        }
        return false;
    }

    /** Empty if a quantity cannot be counted. The pod's total requests cannot either, and that is what is reported. */
    private static Map<String, Long> extended(PartialContainer container) {
        try {
            NavigableMap<String, Long> amounts = PodResources.containerRequests(container);
            amounts.entrySet().removeIf(amount -> !amount.getKey().contains("/") || amount.getValue() <= 0);
            return amounts.isEmpty() ? Map.of() : amounts;
        } catch (IllegalArgumentException tooLarge) {
            return Map.of();
        }
    }

    /** Whether the pod must stay off the cards that hold another pod of its PodGroup. */
    public boolean spreadsGroup() {
        return "spread".equals(annotations.get(VgpuKeys.POD_GROUP_POLICY));
    }

    /** What each container asks for, in the pod's order, whether or not the pod can be placed. */
    public List<VgpuRequest> ofEachContainer(Map<String, Long> requests, VgpuResources names) {
        var filter = VgpuCardFilter.of(annotations);
        return limits(requests).stream()
                .map(limits -> VgpuRequest.of(limits, names, filter))
                .toList();
    }

    private List<Map<String, Long>> limits(Map<String, Long> requests) {
        return containers.isEmpty() ? List.of(requests) : containers;
    }

    /**
     * The request to place, or null if the pod asks for no vGPU. Throws {@link IllegalArgumentException} if the device
     * plugin could not serve the pod, with a message that follows "a pod has".
     *
     * @param requests the pod's total requests, without zeros
     */
    public @Nullable VgpuRequest request(Map<String, Long> requests, VgpuResources names) {
        for (String legacy : LEGACY_RESOURCES) {
            require(
                    !requests.containsKey(legacy) || names.names().contains(legacy),
                    () -> "a request for " + legacy + ", of Volcano's legacy GPU sharing (use " + names.number()
                            + " and " + names.memory() + ")");
        }
        if (!names.isAnyIn(requests)) {
            return null;
        }
        // The kubelet asks the device plugin once for each such container. The plugin looks for a pod whose cards, over
        // all containers, are as many as that one asks for, so it finds only a pod with a single such container.
        require(!initResources.contains(names.number()), () -> "an init container that asks for " + names.number());
        List<Map<String, Long>> asking =
                limits(requests).stream().filter(names::isAnyIn).toList();
        require(
                !asking.isEmpty() && asking.stream().allMatch(limits -> limits.containsKey(names.number())),
                () -> "a container that asks for vGPU memory or cores without " + names.number());
        require(
                asking.size() == 1,
                () -> "several containers that ask for " + names.number()
                        + " (the vGPU device plugin rejects such a pod; give each container a pod of its own)");
        String mode = annotations.getOrDefault(VgpuKeys.MODE, "");
        require(
                mode.isEmpty() || mode.equals(VgpuKeys.HAMI_CORE_MODE),
                () -> (mode.equals(VgpuKeys.MIG_MODE)
                                ? "a request for dynamic MIG"
                                : "the mode " + WireValues.quote(mode))
                        + " in its annotation " + VgpuKeys.MODE);
        var request = VgpuRequest.of(asking.getFirst(), names, VgpuCardFilter.of(annotations));
        require(
                request.filter().types().size()
                                + request.filter().avoidedTypes().size()
                        <= VgpuCardFilter.MAX_TYPES,
                () -> "more than " + VgpuCardFilter.MAX_TYPES + " types of card in an annotation");
        require(request.percentage() <= 100, () -> "a request for more than 100 " + names.percentage());
        require(request.cores() <= VgpuCard.CORES, () -> "a request for more than 100 " + names.cores());
        return request;
    }

    private static void require(boolean holds, Supplier<String> problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem.get());
        }
    }
}
