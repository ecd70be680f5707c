package io.merapi.cli.nodes;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.status.GpuUsage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * GPUs of one kind and form, on one node or in a group of nodes. The components are the fields of the JSON output.
 *
 * @param card the position of a vGPU card on its node
 * @param deviceMemory that of one card or partition, or empty if it is not known
 * @param cards in thousandths of a card
 * @param memory the bytes that are booked on shared cards
 * @param slots how many pods share the cards, of how many may
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record GpuSummary(
        String kind,
        String form,
        @Nullable Integer card,
        String deviceMemory,
        ResourceUtilization cards,
        @Nullable ResourceUtilization memory,
        @Nullable ResourceUtilization slots) {
    private static final long THOUSANDTH = ResourceIndex.ONE_GPU / 1000;

    static GpuSummary of(GpuUsage usage) {
        return new GpuSummary(
                usage.kind(),
                usage.form(),
                usage.card() == GpuUsage.ALL_CARDS ? null : usage.card(),
                usage.deviceMemory() == 0 ? "" : ResourceUtilization.rounded(Quantities.MEMORY, usage.deviceMemory()),
                ResourceUtilization.of(
                        Keys.ANY_GPU,
                        Math.ceilDiv(usage.gpus().used(), THOUSANDTH),
                        Math.ceilDiv(usage.gpus().of(), THOUSANDTH)),
                gauge(Quantities.MEMORY, usage.memory()),
                gauge(Quantities.PODS, usage.slots()));
    }

    private static @Nullable ResourceUtilization gauge(String resource, GpuUsage.Amount amount) {
        return amount.of() == 0 ? null : ResourceUtilization.of(resource, amount.used(), amount.of());
    }

    /** One for each kind, form and size of device. */
    static List<GpuSummary> sums(Stream<GpuUsage> usages) {
        return usages
                .collect(Collectors.toMap(
                        usage -> List.of(usage.kind(), usage.form(), usage.deviceMemory()),
                        GpuUsage::ofAnyCard,
                        GpuUsage::plus,
                        LinkedHashMap::new))
                .values()
                .stream()
                .map(GpuSummary::of)
                .toList();
    }
}
