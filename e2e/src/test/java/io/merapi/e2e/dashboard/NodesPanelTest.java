package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.queue;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

/** The dashboard's panels of nodes and GPUs. */
@InBrowser
class NodesPanelTest {
    private static final String VGPU_NODE = """
            ---
            {apiVersion: v1, kind: Node, metadata: {name: shared, labels: {volcano.sh/nodegroup-name: inference}, annotations:
              {volcano.sh/node-vgpu-register: "GPU-a,10,24576,NVIDIA-A10,true,hami-core:GPU-b,10,24576,NVIDIA-A10,true,hami-core:"}},
              status: {allocatable: {cpu: 16, memory: 64Gi, volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 49152, volcano.sh/vgpu-cores: 200}}}
            """;

    static final ClusterSnapshot CLUSTER = ServedDashboard.simulate(
                    node("a", 4)
                            + VGPU_NODE
                            + queue("ml", "")
                            + queue("serving", "")
                            + vcjob("vision", "train").queue("ml").gpus(3)
                            + vcjob("speech", "tune").user("user-b")
                            + sharing("chat", 20)
                            + sharing("embed", 10)
                            + sharing("rerank", 6),
                    Duration.ofMinutes(5))
            .snapshot();

    @AutoClose
    private final ServedDashboard dashboard = new ServedDashboard(CLUSTER);

    private final Browser browser;

    NodesPanelTest(Browser browser) {
        this.browser = browser;
    }

    private static String sharing(String name, int gibibytes) {
        return """
                ---
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {namespace: speech, name: %s}, spec: {queue: serving,
                  tasks: [{name: w, replicas: 1, template: {spec: {containers: [{name: c, image: c,
                    resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: %d}}}]}}}]}}
                """.formatted(name, gibibytes * 1024);
    }

    private void open(String query) {
        browser.open(dashboard.url() + query);
        browser.eventually(() -> assertThat(browser.all(".node-group")).isNotEmpty());
    }

    @Test
    void aNodeNamesItsHoldersAndEachLeadsToItsJob() {
        open("");

        assertThat(browser.texts("#nodes .node-card"))
                .contains("a CPU 16/64 Memory 128Gi/512Gi GPU 4/4"
                        + " vision/train ml: 3 GPU, 12 CPU, 96Gi speech/tune default: 1 GPU, 4 CPU, 32Gi");

        browser.find("#nodes a", "speech/tune").sendKeys(Keys.ENTER);
        browser.eventually(() -> assertThat(browser.text("#job")).contains("speech/vcjob/tune"));
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void eachSharedCardIsDividedByBookedMemory() {
        open("");

        assertThat(browser.texts(".shared-gpu"))
                .map(card -> card.replaceFirst(".* card \\d ", ""))
                .containsExactlyInAnyOrder(
                        "Memory 20Gi/24Gi 4Gi free, pods 1/10 speech/chat serving: 20Gi",
                        "Memory 16Gi/24Gi 8Gi free, pods 2/10 speech/embed serving: 10Gi speech/rerank serving: 6Gi");
        assertThat(browser.strings(
                        "return [...document.querySelectorAll('.shared-gpu .bar > span')].map(e => e.style.width)"))
                .containsExactlyInAnyOrder("83.333%", "41.667%", "25%");

        browser.resize(Browser.PHONE);
        assertThat(browser.cutOff()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"namespace=vision", "queue=ml", "user=user-a"})
    void aFilterSelectsTheNodesOfItsJobsAndStillShowsThemAsFull(String filter) {
        open("?" + filter);

        assertThat(browser.texts("#nodes .node-card"))
                .singleElement()
                .asString()
                .contains("GPU 4/4");
        assertThat(browser.texts("#nodes .holders li:not(.muted) a")).containsExactly("vision/train");
        assertThat(browser.texts("#nodes .holders li.muted a")).containsExactly("speech/tune");
        assertThat(browser.all(".shared-gpu")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nodes", "nodes queues podgroups"})
    void theUseOfHiddenPodsIsNotShownAsFree(String inCluster) {
        dashboard.show(ServedDashboard.visible(
                CLUSTER, List.of(inCluster.split(" ")), List.of("podgroups", "vcjobs", "pods")));
        open("");

        assertThat(browser.texts("#nodes .node-card"))
                .contains("a CPU hidden/64 Memory hidden/512Gi GPU hidden/4 vision/train ml: 3 GPU, 12 CPU, 96Gi");
        assertThat(browser.all(".use:not(.unknown)")).isEmpty();
        assertThat(browser.texts(".shared-gpu"))
                .hasSize(2)
                .allMatch(card -> card.endsWith("Memory hidden/24Gi pods hidden/10"));
    }

    @Test
    void nodesLeaveThePageWhenTheyAreHidden() {
        open("");
        dashboard.show(ServedDashboard.visible(CLUSTER, List.of(), List.of()));

        browser.eventually(
                () -> assertThat(browser.texts("#nodes")).containsExactly("Nodes Nodes are hidden from you."));
        assertThat(browser.all("#gpus")).isEmpty();
    }

    @Test
    void fiveThousandNodesComeAPageAtATimeAndCanBeSearched() {
        StoredObject model = CLUSTER.find(Node.class, "a").orElseThrow();
        Stream<StoredObject> copies = IntStream.range(1000, 5998).mapToObj(index -> {
            ObjectNode copy = model.json().deepCopy();
            copy.withObjectProperty("metadata").put("name", "node-" + index).put("uid", "node-" + index);
            return new StoredObject(model.kind(), copy);
        });
        dashboard.show(new ClusterSnapshot(
                CLUSTER.time(),
                CLUSTER.schedulerSettings(),
                Stream.concat(CLUSTER.all().stream(), copies).toList()));
        open("");

        assertThat(browser.all("#nodes .node-card")).hasSize(24);
        assertThat(browser.text("#nodes")).contains("Page 1 of 209, 5000 nodes", "4/19996");
        assertThat(browser.texts(".group-queues li")).contains("ml 3 GPU, 12 CPU, 96Gi");

        browser.find("#nodes .page-links a", "Next").sendKeys(Keys.ENTER);
        browser.eventually(() -> assertThat(browser.text("#nodes")).contains("Page 2 of 209"));
        browser.press(Keys.ENTER);
        browser.eventually(() -> assertThat(browser.text("#nodes")).contains("Page 3 of 209"));

        browser.find("input[name=node]").sendKeys("node-4321");
        browser.eventually(
                () -> assertThat(browser.texts("#nodes .node-card strong")).containsExactly("node-4321"));
    }
}
