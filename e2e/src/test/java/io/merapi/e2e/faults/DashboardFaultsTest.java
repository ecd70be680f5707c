package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.dashboard.ClusterWatchCache;
import io.merapi.cli.dashboard.Dashboard;
import io.merapi.cli.dashboard.DashboardServer;
import io.merapi.cli.kubeconfig.KubeconfigLoader;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.watch.WatchTiming;
import io.merapi.e2e.dashboard.Browser;
import io.merapi.e2e.dashboard.InBrowser;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The dashboard when its connection to the API server fails, and when the user's rights change. It runs in this process,
 * with shorter watches than the command has.
 */
@EndToEnd
@InBrowser
class DashboardFaultsTest {
    private static final WatchTiming TIMING =
            new WatchTiming(Duration.ofSeconds(1), Duration.ofSeconds(2), Duration.ofMillis(200));
    private static final String USER = "dashboard-user";

    private final Cluster cluster;
    private final Workloads workloads;
    private final Browser browser;
    private final Path folder;

    @AutoClose("shutdownNow")
    private final ExecutorService watching = Executors.newSingleThreadExecutor();

    private @Nullable DashboardServer server;

    DashboardFaultsTest(Cluster cluster, Browser browser, @TempDir Path folder) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.browser = browser;
        this.folder = folder;
    }

    @AfterEach
    void cleanUp() {
        if (server != null) {
            server.close();
        }
        cluster.kubectl("delete", "clusterrolebinding,clusterrole", USER, "--ignore-not-found")
                .orThrow();
    }

    private ClusterWatchCache openDashboard(int apiServerPort, @Nullable String user) throws IOException {
        Path kubeconfig = Files.writeString(
                folder.resolve("kubeconfig"),
                Files.readString(cluster.sandbox().dir().kubeconfig())
                        .replace(cluster.sandbox().ports().url(Component.APISERVER), Ports.https(apiServerPort)));
        var client = new ResourceClient(
                new KubeconfigLoader(Map.of(), kubeconfig.toString(), null, null, user).load(), _ -> {});
        var cache = new ClusterWatchCache(
                client,
                new ClusterLister(client, SchedulingKinds.FOR_USAGE, cluster.namespace()),
                cluster.namespace(),
                TIMING);
        var _ = watching.submit(() -> {
            cache.watch();
            return null;
        });
        server = Dashboard.serve(0, cache);
        browser.open(server.url());
        return cache;
    }

    private void awaitCurrentPageWith(String selector, String... texts) {
        browser.eventually(() -> {
            assertThat(browser.all("#outage")).isEmpty();
            assertThat(String.join(" ", browser.texts(selector))).contains(texts);
        });
    }

    @Test
    void aSilentConnectionIsNotedWithItsTimeAndReplaced() throws IOException {
        try (var proxy = new FaultProxy(cluster)) {
            ClusterWatchCache cache = openDashboard(proxy.port(), null);
            proxy.intercept(_ -> {});
            proxy.stallWatches(_ -> true);
            browser.eventually(() -> assertThat(browser.text("#outage"))
                    .containsPattern("Out of date since .*\\d\\d:\\d\\d:\\d\\d")
                    .contains("the API server at"));
            Instant noted = Instant.now();
            workloads.submit(vcjob("during", 1));
            assertThat(Instant.parse(cache.status().currentAt())).isBefore(noted);

            proxy.stopIntercepting();
            awaitCurrentPageWith("#waiting", "during");

            // The watches of one kind get nowhere, and then learn that their resourceVersion has expired.
            proxy.intercept(call -> {
                if (!call.path().endsWith("/nodes")) {
                    call.pass();
                }
            });
            cluster.eventually(() -> assertThat(cache.status().problem()).contains("timed out"));
            cluster.add(node("added"));
            proxy.intercept(call -> {
                if (call.isWatch() && call.path().endsWith("/nodes")) {
                    call.fail(410);
                } else {
                    call.pass();
                }
            });
            awaitCurrentPageWith("#nodes", "added");
        }
    }

    @Test
    void whatIsHiddenFollowsTheUsersRights() throws IOException {
        cluster.add(node("busy").resource("nvidia.com/gpu", 1));
        workloads.submit(vcjob("first", 1));
        grant("list, watch");
        String role = "--clusterrole=" + USER;
        cluster.kubectl("create", "clusterrolebinding", USER, role, "--user=" + USER)
                .orThrow();
        openDashboard(cluster.sandbox().ports().of(Component.APISERVER), USER);
        awaitCurrentPageWith("#summary, #nodes", "1 running", "busy");

        // The watches that are open would go on, since the API server checks rights only when one starts.
        cluster.kubectl("delete", "clusterrolebinding", USER).orThrow();
        awaitCurrentPageWith("#summary, #queues", "? running", "Jobs are hidden", "Queues are hidden");
        browser.eventually(() -> assertThat(browser.text("main")).doesNotContain("0 running", "first", "busy"));

        cluster.kubectl("create", "rolebinding", USER, role, "--user=" + USER).orThrow();
        awaitCurrentPageWith(
                "#summary", "1+ running", "Jobs outside the namespace " + cluster.namespace() + " are hidden");

        // The rights come back, but for the right to watch.
        grant("list");
        cluster.kubectl("create", "clusterrolebinding", USER, role, "--user=" + USER)
                .orThrow();
        cluster.add(node("added"));
        awaitCurrentPageWith("#summary, #nodes", "1 running", "busy", "added");
        browser.eventually(() -> assertThat(browser.text("body")).doesNotContainIgnoringCase("hidden"));
    }

    private void grant(String verbs) {
        cluster.apply("""
                {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
                  rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, %s]}]}""".formatted(USER, verbs));
    }
}
