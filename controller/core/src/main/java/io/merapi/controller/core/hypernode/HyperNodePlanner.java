package io.merapi.controller.core.hypernode;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.topology.HyperNodeSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Plans at most one write for each HyperNode: the creation, update or deletion that discovery needs, or else its
 * status.nodeCount.
 */
public final class HyperNodePlanner {
    private HyperNodePlanner() {}

    /**
     * While discovery is off, the HyperNodes that it created earlier are kept, and only their node counts are updated.
     */
    public static List<HyperNodeAction> plan(HyperNodeMembershipIndex index, DiscoveryConfig config) {
        var missing = new TreeMap<>(LabelDiscovery.of(config, index.labelsByNode()));
        Map<String, Integer> counts = index.nodeCounts();
        var actions = new ArrayList<HyperNodeAction>();
        for (ExistingHyperNodeFacts existing : index.hyperNodes()) {
            DiscoveredHyperNode desired = missing.remove(existing.ref().name());
            if (!existing.terminating()) {
                Optional<HyperNodeAction> change = config.enabled() && existing.discovered()
                        ? updateOrDelete(existing, desired)
                        : Optional.empty();
                change.or(() -> updateNodeCount(
                                existing,
                                requireNonNull(counts.get(existing.ref().name()))))
                        .ifPresent(actions::add);
            }
        }
        missing.values().stream()
                .sorted(Comparator.comparingInt(DiscoveredHyperNode::tier))
                .forEach(hyperNode -> actions.add(new HyperNodeAction.Create(hyperNode.manifest())));
        return actions;
    }

    private static Optional<HyperNodeAction> updateOrDelete(
            ExistingHyperNodeFacts existing, @Nullable DiscoveredHyperNode desired) {
        if (desired == null) {
            return Optional.of(new HyperNodeAction.Delete(existing));
        }
        HyperNodeSpec spec = desired.spec();
        if (spec.equals(existing.spec())
                && existing.labels().entrySet().containsAll(desired.labels().entrySet())) {
            return Optional.empty();
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("resourceVersion", existing.version())
                .set("labels", Json.MAPPER.valueToTree(desired.labels()));
        patch.set("spec", MergePatch.between(existing.spec(), spec));
        return Optional.of(new HyperNodeAction.Update(existing, patch));
    }

    private static Optional<HyperNodeAction> updateNodeCount(ExistingHyperNodeFacts existing, long nodes) {
        return Objects.equals(existing.nodeCount(), nodes)
                ? Optional.empty()
                : Optional.of(new HyperNodeAction.WriteNodeCount(existing, nodes));
    }
}
