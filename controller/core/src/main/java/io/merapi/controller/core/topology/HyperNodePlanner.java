package io.merapi.controller.core.topology;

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

/** Plans at most one write for each HyperNode: what discovery asks of it, or else its count. */
public final class HyperNodePlanner {
    private HyperNodePlanner() {}

    /** While discovery is off, what it made earlier stays as it is, and is only counted. */
    public static List<HyperNodeAction> plan(Network network, DiscoveryConfig config) {
        var missing = new TreeMap<>(Discovery.of(config, network.labelsByNode()));
        Map<String, Integer> counts = network.nodeCounts();
        var actions = new ArrayList<HyperNodeAction>();
        for (HyperNodeFact seen : network.hyperNodes()) {
            Domain wanted = missing.remove(seen.ref().name());
            if (!seen.terminating()) {
                Optional<HyperNodeAction> change =
                        config.enabled() && seen.discovered() ? align(seen, wanted) : Optional.empty();
                change.or(() -> count(seen, requireNonNull(counts.get(seen.ref().name()))))
                        .ifPresent(actions::add);
            }
        }
        missing.values().stream()
                .sorted(Comparator.comparingInt(Domain::tier))
                .forEach(domain -> actions.add(new HyperNodeAction.Create(domain.manifest())));
        return actions;
    }

    private static Optional<HyperNodeAction> align(HyperNodeFact seen, @Nullable Domain wanted) {
        if (wanted == null) {
            return Optional.of(new HyperNodeAction.Delete(seen));
        }
        HyperNodeSpec spec = wanted.spec();
        if (spec.equals(seen.spec())
                && seen.labels().entrySet().containsAll(wanted.labels().entrySet())) {
            return Optional.empty();
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("resourceVersion", seen.version())
                .set("labels", Json.MAPPER.valueToTree(wanted.labels()));
        patch.set("spec", MergePatch.between(seen.spec(), spec));
        return Optional.of(new HyperNodeAction.Update(seen, patch));
    }

    private static Optional<HyperNodeAction> count(HyperNodeFact seen, long nodes) {
        return Objects.equals(seen.nodeCount(), nodes)
                ? Optional.empty()
                : Optional.of(new HyperNodeAction.Count(seen, nodes));
    }
}
