package io.merapi.api.gpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The GPUs that each pod of a task requests.
 *
 * @param memory the bytes that it needs of each GPU, or 0 if it does not say
 * @param kinds the acceptable GpuKinds, in order of preference; empty for any
 * @param imagesFor the vendors and GpuKinds that the task has an image for; empty if one image serves all
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record GpuRequest(int count, long memory, List<String> kinds, List<String> imagesFor) {
    private static final int MAX_KINDS_LISTED = 10;

    public GpuRequest {
        kinds = WireValues.listOrEmpty(kinds);
        imagesFor = WireValues.listOrEmpty(imagesFor);
    }

    /** Best first: in the listed order, or else smallest first, so that large devices stay free. */
    public List<ResolvedGpuKind> eligibleKinds(Collection<ResolvedGpuKind> resolvedKinds) {
        Comparator<ResolvedGpuKind> order = kinds.isEmpty()
                ? Comparator.<ResolvedGpuKind>comparingLong(resolvedKind ->
                                resolvedKind.memoryForOnePod() == 0 ? Long.MAX_VALUE : resolvedKind.memoryForOnePod())
                        .thenComparing(ResolvedGpuKind::name)
                : Comparator.comparingInt(resolvedKind -> kinds.indexOf(resolvedKind.name()));
        List<ResolvedGpuKind> eligible = resolvedKinds.stream()
                .filter(resolvedKind -> mayUse(resolvedKind) && resolvedKind.memoryForOnePod() >= memory)
                .sorted(order)
                .toList();
        // A pod that asks for several GPUs expects several cards, and NCCL does not work between MIG devices.
        boolean wantsWholeCards =
                count > 1 && kinds.isEmpty() && !eligible.stream().allMatch(ResolvedGpuKind::partitioned);
        return wantsWholeCards
                ? eligible.stream().filter(kind -> !kind.partitioned()).toList()
                : eligible;
    }

    /**
     * Ignores memory. A request for several GPUs excludes shared kinds, because all its shares could be of one device.
     */
    public boolean mayUse(ResolvedGpuKind resolvedKind) {
        return isListed(resolvedKind) && hasImageFor(resolvedKind) && (count == 1 || !resolvedKind.shared());
    }

    /**
     * The bytes of each GPU that the pod may use: a whole device, unless the kind is shared. Then it is the memory
     * asked for, or an equal part if none is or the device allows no other. It is 0 if that depends on a size that is
     * not known.
     */
    public long budgetOn(ResolvedGpuKind kind) {
        return kind.shared() && !kind.equalParts() && memory > 0 ? memory : kind.memory() / kind.sharedBy();
    }

    private boolean isListed(ResolvedGpuKind resolvedKind) {
        return kinds.isEmpty() || kinds.contains(resolvedKind.name());
    }

    private boolean hasImageFor(ResolvedGpuKind resolvedKind) {
        return imagesFor.isEmpty()
                || imagesFor.contains(resolvedKind.name())
                || imagesFor.contains(resolvedKind.spec().vendor());
    }

    /**
     * The node memory that a pod needs on top of its own request, if GPU memory is unified. It saturates at
     * Long.MAX_VALUE.
     */
    public long hostMemory(GpuKindSpec kind) {
        return !kind.unifiedMemory()
                ? 0
                : memory > Long.MAX_VALUE / Math.max(1, count) ? Long.MAX_VALUE : memory * count;
    }

    public String explainNoEligibleKind(Collection<ResolvedGpuKind> resolvedKinds) {
        if (resolvedKinds.isEmpty()) {
            return "no node offers a GPU of AMD, Intel or NVIDIA, and the cluster has no GpuKind";
        }
        List<ResolvedGpuKind> listed =
                resolvedKinds.stream().filter(this::isListed).toList();
        if (listed.isEmpty()) {
            return "none of the GPU kinds that it lists exists; there are " + names(resolvedKinds);
        }
        if (listed.stream().noneMatch(this::hasImageFor)) {
            return "it has an image for none of the GPU kinds " + names(listed);
        }
        Comparator<ResolvedGpuKind> bySize =
                Comparator.comparingLong(ResolvedGpuKind::memoryForOnePod).thenComparing(ResolvedGpuKind::name);
        ResolvedGpuKind largest =
                listed.stream().filter(this::mayUse).max(bySize).orElse(null);
        if (largest == null) {
            return "it asks for " + count
                    + " GPUs a pod, and the kinds that it may use are shared devices, of which a pod gets one";
        }
        ResolvedGpuKind ofAll = Collections.max(resolvedKinds, bySize);
        return "no GPU kind that it may use has " + Quantities.format(Quantities.MEMORY, memory) + " of memory; "
                + (largest.memory() == 0
                        ? "that of " + largest.name() + " is not known, since no node label or GpuKind gives it"
                        : "the largest is " + describeMemory(largest))
                + (ofAll.memoryForOnePod() > largest.memoryForOnePod()
                        ? ", and the largest on offer " + describeMemory(ofAll)
                        : "");
    }

    private static String describeMemory(ResolvedGpuKind resolvedKind) {
        return resolvedKind.name() + " with " + resolvedKind.memoryText()
                + (resolvedKind.equalParts()
                        ? ", of which MPS gives each of " + resolvedKind.sharedBy() + " pods an equal part"
                        : "");
    }

    private static String names(Collection<ResolvedGpuKind> resolvedKinds) {
        return resolvedKinds.stream()
                        .map(ResolvedGpuKind::name)
                        .sorted()
                        .limit(MAX_KINDS_LISTED)
                        .collect(Collectors.joining(", "))
                + (resolvedKinds.size() > MAX_KINDS_LISTED ? ", and more" : "");
    }
}
