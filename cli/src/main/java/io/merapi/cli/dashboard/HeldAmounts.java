package io.merapi.cli.dashboard;

import io.merapi.cli.dashboard.NodeHolders.Owner;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What one workload or queue has of some nodes or of a card.
 *
 * @param amounts in the order of {@link ResourceUtilization#RESOURCES}
 * @param muted whether the filters exclude it
 */
record HeldAmounts(Owner owner, List<Long> amounts, boolean muted) {
    static final int CPU = 0;
    static final int MEMORY = 1;
    static final int GPU = 2;

    private static final List<String> UNITS = List.of(" CPU", "", " GPU");

    /** Those that the filters accept come first. */
    static List<HeldAmounts> largestFirst(Map<Owner, List<Long>> byOwner, OwnerFilter filter) {
        return byOwner.entrySet().stream()
                .map(each -> new HeldAmounts(
                        each.getKey(), each.getValue(), !each.getKey().matches(filter)))
                .sorted(Comparator.comparing(HeldAmounts::muted)
                        .thenComparingLong(held -> -held.amounts.get(GPU))
                        .thenComparingLong(held -> -held.amounts.get(CPU))
                        .thenComparingLong(held -> -held.amounts.get(MEMORY))
                        .thenComparing(held -> held.owner.queue())
                        .thenComparing(held -> held.owner.namespace())
                        .thenComparing(held -> held.owner.workload()))
                .toList();
    }

    static List<Long> sum(List<Long> first, List<Long> second) {
        return IntStream.range(0, first.size())
                .mapToObj(index -> ResourceVector.sum(first.get(index), second.get(index)))
                .toList();
    }

    Gauge.Part part(int resource) {
        return new Gauge.Part(owner.queue(), amounts.get(resource), muted);
    }

    NodePanels.Holder holder() {
        JobSummary job = owner.job();
        return new NodePanels.Holder(
                job == null ? "" : job.id(),
                owner.namespace(),
                owner.workload(),
                owner.queue(),
                IntStream.of(GPU, CPU, MEMORY)
                        .filter(index -> amounts.get(index) > 0)
                        .mapToObj(index -> ResourceUtilization.rounded(
                                        ResourceUtilization.RESOURCES.get(index), amounts.get(index))
                                + UNITS.get(index))
                        .collect(Collectors.joining(", ")),
                muted);
    }
}
