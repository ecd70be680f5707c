package io.merapi.admission.core.sharedrules;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.NetworkTopology;
import org.jspecify.annotations.Nullable;

/** Validates a networkTopology field, which jobs, partitions, PodGroups and sub-groups all have. */
public final class NetworkTopologyRules {
    private NetworkTopologyRules() {}

    public static void check(FieldPath owner, @Nullable NetworkTopology topology, ValidationResult result) {
        if (topology == null || topology.highestTierAllowed() == null) {
            return;
        }
        String name = WireValues.textOr(topology.highestTierName(), "");
        if (!name.isEmpty()) {
            result.deny(
                    owner.at("networkTopology"),
                    "has both highestTierAllowed %d and highestTierName %s; give only one"
                            .formatted(topology.highestTierAllowed(), MessageText.quote(name)));
        }
    }
}
