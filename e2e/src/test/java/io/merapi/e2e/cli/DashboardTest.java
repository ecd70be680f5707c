package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.dashboard.Browser;
import io.merapi.e2e.dashboard.InBrowser;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code kubectl merapi dashboard}, in a headless browser and over raw HTTP. */
@EndToEnd
@InBrowser
public class DashboardTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    DashboardTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    public static String address(Cluster cluster, UserShell.BackgroundCommand dashboard) throws IOException {
        cluster.eventually(() -> assertThat(dashboard.printed()).contains("Ctrl-C"));
        return Pattern.compile("http://\\S+")
                .matcher(dashboard.printed())
                .results()
                .findFirst()
                .orElseThrow()
                .group();
    }

    @Test
    void thePageFollowsTheClusterAndKeepsTextAsText(Browser browser) throws IOException {
        cluster.add(node("a")
                .label(Keys.NODE_GROUP, "small")
                .label("nvidia.com/gpu.memory", "16384")
                .label("nvidia.com/gpu.replicas", "4")
                .resource("nvidia.com/gpu", 4));
        workloads.submit(queue("team", "weight: 1"), vcjob("first", 3).queue("team"));
        try (UserShell.BackgroundCommand dashboard = shell.start("kubectl merapi dashboard")) {
            browser.open(address(cluster, dashboard));
            UnaryOperator<String> text = id -> browser.text("#" + id);
            cluster.eventually(() -> assertThat(text.apply("queues") + text.apply("nodes") + text.apply("timeline"))
                    .containsSubsequence("team", "3/3", "small", "/first", "Running"));

            workloads.submit(GpuCommandsTest.model("model", "4Gi").replace("inference", "team"));
            cluster.eventually(() -> assertThat(text.apply("gpus") + text.apply("timeline"))
                    .contains("shared by 4", "0.25/1", "4Gi/16Gi", "deployment/model 0.25 GPU"));

            String markup = "<img src=x onerror=alert(1)>";
            workloads.submit(
                    vcjob("second", 2),
                    "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1}}",
                    "{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}}, spec: {schedulerName: '"
                            + markup + "', containers: [{name: c, image: c}]}}");
            cluster.eventually(
                    () -> assertThat(text.apply("waiting")).contains("second", "NotEnoughResources", markup));
            assertThat(browser.all("img")).isEmpty();

            browser.find("input[name=search]").sendKeys("second");
            assertThat(text.apply("waiting") + text.apply("timeline"))
                    .contains("second")
                    .doesNotContain("/first", markup);

            browser.find("#waiting a", "second").click();
            browser.eventually(() -> assertThat(text.apply("why")).contains("in queue default", "/first", "kubectl "));
            browser.find("#why a", "first").click();
            browser.eventually(
                    () -> assertThat(text.apply("history") + text.apply("pods")).contains("Run 1", "All 3"));
            cluster.kubectl("delete", "vcjob", "first").orThrow();
            browser.eventually(() -> assertThat(text.apply("job")).contains("This job has been deleted"));
            assertThat(browser.errors()).isEmpty();
        }
    }

    @Test
    void itAnswersOnlyReadsOfItsOwnAddressOnLocalhost() throws IOException {
        try (UserShell.BackgroundCommand dashboard = shell.start("kubectl merapi dashboard")) {
            URI page = URI.create(address(cluster, dashboard));
            assertThat(status(page, "GET " + page.getPath() + "state", "localhost:1"))
                    .isEqualTo("200");
            assertThat(status(page, "GET " + page.getPath() + "state", "localhost.example.com"))
                    .isEqualTo("403");
            assertThat(status(page, "POST " + page.getPath() + "state", "localhost"))
                    .isEqualTo("405");
            assertThat(status(page, "GET /state", "localhost")).isEqualTo("404");
            assertThat(List.of(
                            "Dashboard.class",
                            "../dashboard/main.js",
                            "%2e%2e/dashboard/main.js",
                            "/main.js",
                            "none.js"))
                    .allSatisfy(file -> assertThat(status(page, "GET " + page.getPath() + file, "localhost"))
                            .isEqualTo("404"));
        }
    }

    private static String status(URI page, String request, String host) throws IOException {
        try (var socket = new Socket(page.getHost(), page.getPort())) {
            socket.getOutputStream().write((request + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9);
        }
    }
}
