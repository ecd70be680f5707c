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
 * What each pod of a task asks of GPUs.
 *
 * @param memory the least that each must have, in bytes
 * @param kinds those that will do, in order of preference; empty for any
 * @param imagesFor the vendors and kinds that it has an image for; empty if its one image is for all
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record GpuRequest(int count, long memory, List<String> kinds, List<String> imagesFor) {
    private static final int MAX_KINDS_LISTED = 10;

    public GpuRequest {
        kinds = WireValues.listOrEmpty(kinds);
        imagesFor = WireValues.listOrEmpty(imagesFor);
    }

    /** The kinds that will do, the best first: as listed, or else the smallest, so that large devices stay free. */
    public List<ResolvedGpuKind> eligibleKinds(Collection<ResolvedGpuKind> resolvedKinds) {
        Comparator<ResolvedGpuKind> order = kinds.isEmpty()
                ? Comparator.<ResolvedGpuKind>comparingLong(
                                resolvedKind -> resolvedKind.memory() == 0 ? Long.MAX_VALUE : resolvedKind.memory())
                        .thenComparing(ResolvedGpuKind::name)
                : Comparator.comparingInt(resolvedKind -> kinds.indexOf(resolvedKind.name()));
        return resolvedKinds.stream()
                .filter(resolvedKind -> mayUse(resolvedKind) && resolvedKind.memory() >= memory)
                .sorted(order)
                .toList();
    }

    /** Memory aside. Several parts of shared devices may all be of one, so they are not several GPUs. */
    public boolean mayUse(ResolvedGpuKind resolvedKind) {
        return isListed(resolvedKind) && hasImageFor(resolvedKind) && (count == 1 || !resolvedKind.shared());
    }

    private boolean isListed(ResolvedGpuKind resolvedKind) {
        return kinds.isEmpty() || kinds.contains(resolvedKind.name());
    }

    private boolean hasImageFor(ResolvedGpuKind resolvedKind) {
        return imagesFor.isEmpty()
                || imagesFor.contains(resolvedKind.name())
                || imagesFor.contains(resolvedKind.spec().vendor());
    }

    /** What a pod takes of its node's memory on top of its own. Saturates. */
    public long hostMemory(GpuKindSpec kind) {
        return !kind.unifiedMemory()
                ? 0
                : memory > Long.MAX_VALUE / Math.max(1, count) ? Long.MAX_VALUE : memory * count;
    }

    /** Why none of these kinds will do. */
    public String explainNoEligibleKind(Collection<ResolvedGpuKind> resolvedKinds) {
        if (resolvedKinds.isEmpty()) {
            return "the cluster has no GpuKind";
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
                Comparator.comparingLong(ResolvedGpuKind::memory).thenComparing(ResolvedGpuKind::name);
        ResolvedGpuKind largest =
                listed.stream().filter(this::mayUse).max(bySize).orElse(null);
        if (largest == null) {
            return "it asks for " + count
                    + " GPUs a pod, and the kinds that it may use are shared devices, of which a pod gets one";
        }
        ResolvedGpuKind ofAll = Collections.max(resolvedKinds, bySize);
        return "no GPU kind that it may use has " + Quantities.format(Quantities.MEMORY, memory) + " of memory; "
                + (largest.memory() == 0
                        ? "that of " + largest.name() + " is not known"
                        : "the largest is " + describeMemory(largest))
                + (ofAll.memory() > largest.memory() ? ", and the largest on offer " + describeMemory(ofAll) : "");
    }

    private static String describeMemory(ResolvedGpuKind resolvedKind) {
        return resolvedKind.name() + " with " + resolvedKind.memoryText();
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
