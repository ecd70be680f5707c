package io.merapi.admission.core;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.NetworkTopology;
import org.jspecify.annotations.Nullable;

/** The rule for a network topology limit, wherever one appears. */
public final class TopologyRules {
    private TopologyRules() {}

    public static void check(Field owner, @Nullable NetworkTopology topology, Findings findings) {
        if (topology == null || topology.highestTierAllowed() == null) {
            return;
        }
        String name = Wire.text(topology.highestTierName(), "");
        if (!name.isEmpty()) {
            findings.refuse(
                    owner.at("networkTopology"),
                    "has both highestTierAllowed %d and highestTierName %s; give only one"
                            .formatted(topology.highestTierAllowed(), Words.quote(name)));
        }
    }
}
