package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuNode;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.fuzz.contract.ParserContract;
import java.util.List;

/** The contract of the parsers of vGPU annotations and settings. Each of them gets the same text. */
final class VgpuTarget {
    private VgpuTarget() {}

    static void check(String text) {
        VgpuLedger ledger = VgpuLedger.parse(text);
        ledger.containers().stream().flatMap(List::stream).forEach(entry -> {
            assertThat(entry.memory()).isNotNegative();
            assertThat(entry.cores()).isNotNegative();
        });

        List<VgpuCard> cards = VgpuNode.parse(text).cards();
        assertThat(cards).hasSizeLessThanOrEqualTo(VgpuNode.MAX_CARDS);
        for (VgpuCard card : cards) {
            var onCard = new VgpuLedger(List.of(List.of(new VgpuLedger.Entry(card.uuid(), card.memory(), 0))));
            assertThat(VgpuLedger.parse(onCard.format())).isEqualTo(onCard);
        }

        ParserContract.parseOrReject(IllegalArgumentException.class, () -> VgpuResources.parse(text))
                .ifPresent(
                        names -> assertThat(VgpuResources.parse(names.toYaml())).isEqualTo(names));
    }
}
