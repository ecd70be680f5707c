package io.merapi.controller.core.hypernode;

import static io.merapi.controller.core.TerseJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.Names;
import io.merapi.api.topology.HyperNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The HyperNodes that are discovered from node labels, and the node counts of all HyperNodes. */
class HyperNodePlannerTest {
    private static final String HOST = "{nodeLabel: kubernetes.io/hostname}";
    private static final DiscoveryConfig HALLS =
            DiscoveryConfigTest.labels("Gpu_Net: [{nodeLabel: hall}, {nodeLabel: rack}, " + HOST + "]");

    private final HyperNodeMembershipIndex index = new HyperNodeMembershipIndex();
    private final Map<String, ObjectNode> stored = new TreeMap<>();

    private void store(ObjectNode object) {
        stored.put(object.at("/metadata/name").asText(), object);
        index.put(ExistingHyperNodeFacts.of(Json.MAPPER.convertValue(object, HyperNode.class)));
    }

    private void createManually(String name, String type, String selector) {
        store(json("{metadata: {name: '%s'}, spec: {tier: 1, members: [{type: '%s', selector: {%s}}]}}"
                .formatted(name, type, selector)));
    }

    private void node(String name, String hall, String rack) {
        index.putNode(name, hall.isEmpty() ? Map.of("rack", rack) : Map.of("hall", hall, "rack", rack));
    }

    /** Carries out plans until one is empty, and returns what was done. */
    private List<HyperNodeAction> reconcileUntilIdle(DiscoveryConfig config) {
        var done = new ArrayList<HyperNodeAction>();
        for (int round = 0; round < 3; round++) {
            for (HyperNodeAction action : HyperNodePlanner.plan(index, config)) {
                done.add(action);
                switch (action) {
                    case HyperNodeAction.Create create -> store(Json.MAPPER.valueToTree(create.hyperNode()));
                    case HyperNodeAction.Update update ->
                        store(MergePatch.apply(stored.get(action.key()), update.patch()));
                    case HyperNodeAction.WriteNodeCount count ->
                        store(MergePatch.apply(
                                stored.get(action.key()), json("{status: {nodeCount: " + count.nodes() + "}}")));
                    case HyperNodeAction.Delete _ -> {
                        stored.remove(action.key());
                        index.remove(action.key());
                    }
                }
            }
        }
        assertThat(HyperNodePlanner.plan(index, config)).isEmpty();
        return done;
    }

    private Map<String, Long> counts() {
        reconcileUntilIdle(DiscoveryConfig.OFF);
        return index.hyperNodes().stream()
                .collect(Collectors.toMap(facts -> facts.ref().name(), ExistingHyperNodeFacts::nodeCount));
    }

    /** Each HyperNode as its label's value, its members and its node count, as in "r1[n1, n2]2". */
    private List<String> tree() {
        return stored.values().stream()
                .map(object -> value(object)
                        + object.at("/spec/members")
                                .valueStream()
                                .map(member ->
                                        member.at("/selector/exactMatch/name").asText())
                                .map(name -> stored.containsKey(name) ? value(stored.get(name)) : name)
                                .toList()
                        + object.at("/status/nodeCount"))
                .toList();
    }

    private static String value(JsonNode object) {
        return object.at("/metadata/labels")
                .path(object.at("/spec/tierName").asText())
                .asText();
    }

    @Test
    void theCountIsOfDistinctExistingNodesAtAnyDepth() {
        node("a-1", "", "r1");
        node("a-2", "", "r2");
        createManually("leaf-named", "Node", "exactMatch: {name: 'b-1'}");
        createManually("leaf-regex", "Node", "regexMatch: {pattern: '^a-'}");
        createManually("leaf-label", "Node", "labelMatch: {matchLabels: {rack: 'r1'}}");
        createManually("top", "HyperNode", "regexMatch: {pattern: 'leaf'}");
        assertThat(counts()).isEqualTo(Map.of("leaf-named", 0L, "leaf-regex", 2L, "leaf-label", 1L, "top", 2L));

        node("b-1", "", "r1");
        node("a-1", "", "r2");
        index.removeNode("a-2");
        assertThat(counts()).isEqualTo(Map.of("leaf-named", 1L, "leaf-regex", 1L, "leaf-label", 1L, "top", 2L));

        createManually("leaf-regex", "Node", "regexMatch: {pattern: '['}");
        assertThat(counts()).containsEntry("leaf-regex", 0L).containsEntry("top", 1L);
    }

    @Test
    void aCycleHarmsNothing() {
        node("n", "", "r");
        createManually("leaf", "Node", "exactMatch: {name: 'n'}");
        createManually("a", "HyperNode", "exactMatch: {name: 'b'}");
        createManually("b", "HyperNode", "regexMatch: {pattern: '.'}");
        createManually("c", "HyperNode", "exactMatch: {name: 'absent'}");

        assertThat(counts()).isEqualTo(Map.of("leaf", 1L, "a", 1L, "b", 1L, "c", 0L));
    }

    @Test
    void theTreeFollowsTheLabels() {
        node("n1", "h1", "r1");
        node("n2", "", "r1");
        node("n3", "h1", "r2");
        node("n4", "", "r3");
        index.putNode("no-rack", Map.of("hall", "h1"));
        reconcileUntilIdle(HALLS);
        assertThat(tree()).containsExactly("r1[n1, n2]2", "r2[n3]1", "r3[n4]1", "h1[r1, r2]3");
        assertThat(stored.keySet()).first().asString().matches("hypernode-gpu-net-tier1-r1-[0-9a-f]{8}");

        node("n3", "h1", "r1");
        index.removeNode("n4");
        reconcileUntilIdle(HALLS);
        assertThat(tree()).containsExactly("r1[n1, n2, n3]3", "h1[r1]3");
    }

    @Test
    void racksOfOneNameInTwoHallsAreTwoRacks() {
        node("n1", "h1", "r1");
        node("n2", "h2", "r1");
        reconcileUntilIdle(HALLS);

        assertThat(tree()).containsExactlyInAnyOrder("r1[n1]1", "r1[n2]1", "h1[r1]1", "h2[r1]1");
    }

    @Test
    void topologiesShareATierThatTheyHaveInCommon() {
        node("n1", "h1", "r1");
        reconcileUntilIdle(DiscoveryConfigTest.labels(
                "a: [{nodeLabel: rack}, %s], b: [{nodeLabel: hall}, {nodeLabel: rack}, %s]".formatted(HOST, HOST)));

        assertThat(tree()).containsExactly("r1[n1]1", "h1[r1]1");
    }

    @Test
    void anyValueGivesAValidNameOfItsOwn() {
        List<String> values = List.of("", "A_b", "a.b", "a-b", "x".repeat(62) + "1", "x".repeat(62) + "2");
        values.forEach(value -> node("n" + values.indexOf(value), "", value));
        reconcileUntilIdle(HALLS);

        assertThat(stored.keySet()).hasSameSizeAs(values).allMatch(Names::isLabel);
    }

    @Test
    void whatWasMadeOrTakenOverByHandIsOnlyCounted() {
        node("n1", "", "r1");
        reconcileUntilIdle(HALLS);
        createManually(stored.keySet().iterator().next(), "Node", "exactMatch: {name: 'other'}");
        store(json(
                "{metadata: {name: 'ufm', labels: {'volcano.sh/network-topology-source': 'ufm'}}, spec: {tier: 1}}"));

        assertThat(reconcileUntilIdle(HALLS)).hasSize(2).allMatch(HyperNodeAction.WriteNodeCount.class::isInstance);
    }

    @Test
    void withDiscoveryOffWhatItMadeStays() {
        node("n1", "", "r1");
        reconcileUntilIdle(HALLS);
        index.removeNode("n1");
        reconcileUntilIdle(DiscoveryConfig.OFF);

        assertThat(tree()).containsExactly("r1[n1]0");
    }

    @Test
    void oneNewNodeAmongFiveThousandCostsThreeWrites() {
        IntStream.range(0, 5_000).forEach(i -> node("n" + i, "h" + i / 500, "r" + i / 20));
        reconcileUntilIdle(HALLS);
        assertThat(stored).hasSize(260);
        assertThat(index.putNode("n0", Map.of("hall", "h0", "rack", "r0"))).isFalse();

        node("new", "h0", "r0");

        assertThat(reconcileUntilIdle(HALLS)).hasSize(3);
    }
}
