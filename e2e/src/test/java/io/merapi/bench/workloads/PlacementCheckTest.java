package io.merapi.bench.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The benchmark detects each kind of wrong placement. */
class PlacementCheckTest {
    private static final GangSpec PAIR = GangSpec.of("a", 2);
    private static final GangSpec STUCK = new GangSpec("a", 1, 1, 1024, true);

    @Test
    void aGangThatIsBoundWithinItsNodesIsRight() {
        assertThat(firstError(PAIR, pod(0, "node-0", 16), pod(1, "node-0", 16))).isEmpty();
    }

    @Test
    void eachWrongResultIsNamed() {
        assertThat(firstError(PAIR, pod(0, "node-0", 1))).contains("pod a-w-1 is missing");
        assertThat(firstError(PAIR, pod(0, "node-0", 1), pod(1, "", 1))).contains("pod a-w-1 is not bound");
        assertThat(firstError(PAIR, pod(0, "node-0", 16), pod(1, "node-0", 17))).contains("node node-0 is overbooked");
        assertThat(firstError(PAIR, pod(0, "node-0", 1), pod(1, "node-9", 1))).contains("node node-9 does not exist");
        assertThat(firstError(STUCK, pod(0, "node-0", 1)))
                .contains("pod a-w-0 is bound to a node that it does not select");
        assertThat(firstError(STUCK, pod(0, "", 1))).contains("pod a-w-0 does not say why it is unschedulable");
    }

    @Test
    void aWaitingGangMayBeUnboundButNotHalfBound() {
        assertThat(PlacementCheck.firstError(List.of(pod(0, "", 1), pod(1, "", 1)), 2, List.of(), List.of(PAIR)))
                .isEmpty();
        assertThat(PlacementCheck.firstError(List.of(pod(0, "node-0", 1), pod(1, "", 1)), 2, List.of(), List.of(PAIR)))
                .contains("only part of gang a is bound");
    }

    private static Optional<String> firstError(GangSpec requiredGang, JsonNode... pods) {
        return PlacementCheck.firstError(List.of(pods), 2, List.of(requiredGang), List.of());
    }

    private static JsonNode pod(int index, String node, int cpus) {
        return Json.MAPPER.valueToTree(Map.of(
                "metadata", Map.of("name", "a-w-" + index),
                "spec",
                        Map.of(
                                "nodeName",
                                node,
                                "containers",
                                List.of(Map.of(
                                        "resources", Map.of("requests", Map.of("cpu", cpus, "memory", "1Gi")))))));
    }
}
