package io.merapi.admission.core.nodes;

import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.api.Keys;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * Finds a job whose tasks each fit on the shared GPU cards, but not all together.
 *
 * @param pods how many of each must start together
 * @param isFeasible whether such a pod may use the node
 */
record SharedCardTotals(
        Map<PodVariant, Long> pods,
        NodeInventory inventory,
        BiPredicate<PodVariant, NodeInventory.NodeWithGpus> isFeasible) {
    static final String KEPT_APART =
            "two of the job's pods may not use the same shared GPU card, unless it has the annotation "
                    + Keys.SHARE_GPU_CARDS + ": \"true\"";

    /** Some of one node's GPUs, which some of the pods could use. */
    private record Usable(NodeGpuResource gpu, long units) {}

    /** Empty if they may fit. */
    Optional<String> explainNoFit() {
        if (inventory.gpuKinds().stream().noneMatch(ResolvedGpuKind::shared)) {
            return Optional.empty();
        }
        return tooFewCards()
                .or(() -> inventory.gpuKinds().stream()
                        .filter(ResolvedGpuKind::shared)
                        .flatMap(kind -> tooLittleMemory(kind).stream())
                        .findFirst());
    }

    private Optional<String> tooFewCards() {
        List<PodVariant> apart = pods.keySet().stream()
                .filter(pod -> pod.needsOwnCard() && !usableBy(List.of(pod)).isEmpty())
                .toList();
        long needed =
                apart.stream().mapToLong(pod -> pods.getOrDefault(pod, 0L)).sum();
        long places = usableBy(apart).stream()
                .mapToLong(each -> each.gpu().sharedBy() > 1 ? 1 : Math.min(each.units(), JobSizeLimits.MAX_PODS))
                .sum();
        return needed <= places
                ? Optional.empty()
                : Optional.of(
                        needed + " pods with GPUs must start together, and the nodes that they may use could hold "
                                + places + ": " + KEPT_APART);
    }

    private Optional<String> tooLittleMemory(ResolvedGpuKind kind) {
        List<PodVariant> onKind = pods.keySet().stream()
                .filter(pod -> pod.hardware().gpuKind().equals(kind.name()))
                .toList();
        double needed = onKind.stream()
                .mapToDouble(pod -> (double) pod.budget() * pods.getOrDefault(pod, 0L))
                .sum();
        double total = usableBy(onKind).stream()
                .mapToDouble(each -> (double) Math.max(each.gpu().memory(), kind.memory())
                        * Math.ceilDiv(each.units(), each.gpu().sharedBy()))
                .sum();
        return needed <= total
                ? Optional.empty()
                : Optional.of("together they need " + Quantities.format(Quantities.MEMORY, (long) needed) + " of "
                        + Keys.GPU_MEMORY + ", and the cards of kind " + kind.name() + " that they may use have "
                        + Quantities.format(Quantities.MEMORY, (long) total));
    }

    private List<Usable> usableBy(List<PodVariant> some) {
        return some.isEmpty()
                ? List.of()
                : inventory.nodes().stream()
                        .flatMap(node -> node.gpus().stream()
                                .filter(gpu ->
                                        some.stream().anyMatch(pod -> pod.uses(gpu) && isFeasible.test(pod, node)))
                                .map(gpu -> new Usable(gpu, node.facts().allocatableOf(gpu.resource()))))
                        .toList();
    }
}
