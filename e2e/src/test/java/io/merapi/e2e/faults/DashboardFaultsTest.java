package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.cli.DashboardTest;
import io.merapi.e2e.cli.UserShell;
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
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard when its connection to the API server fails, when it is paused, and when the user's rights change. */
@EndToEnd
@InBrowser
class DashboardFaultsTest {
    private static final String COMMAND = "kubectl merapi dashboard --watch-lifetime=1s ";
    private static final String USER = "dashboard-user";

    private final Cluster cluster;
    private final Workloads workloads;
    private final Browser browser;
    private final UserShell shell;

    DashboardFaultsTest(Cluster cluster, Browser browser, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.browser = browser;
        this.shell = UserShell.of(cluster, folder);
    }

    @AfterEach
    void deleteTheRole() {
        cluster.kubectl("delete", "clusterrolebinding,clusterrole", USER, "--ignore-not-found")
                .orThrow();
    }

    private UserShell.BackgroundCommand startBehind(FaultProxy proxy) throws IOException {
        Files.writeString(
                shell.kubeconfig(),
                Files.readString(shell.kubeconfig())
                        .replace(cluster.sandbox().ports().url(Component.APISERVER), Ports.https(proxy.port())));
        return shell.start(COMMAND + "-n " + cluster.namespace());
    }

    private void awaitOutage(String why) {
        browser.eventually(() -> assertThat(browser.text("#outage"))
                .containsPattern("Out of date since .*\\d\\d:\\d\\d:\\d\\d")
                .contains(why));
    }

    private void awaitCurrentPageWith(String selector, String... texts) {
        browser.eventually(() -> {
            assertThat(browser.all("#outage")).isEmpty();
            assertThat(String.join(" ", browser.texts(selector))).contains(texts);
        });
    }

    @Test
    void thePageSaysSinceWhenItIsOutOfDateAndRecovers() throws IOException {
        try (var proxy = new FaultProxy(cluster);
                UserShell.BackgroundCommand dashboard = startBehind(proxy)) {
            String address = DashboardTest.address(cluster, dashboard);
            assertThat(address).endsWith("/?namespace=" + cluster.namespace());
            browser.open(address);

            proxy.intercept(_ -> {});
            proxy.stallWatches(_ -> true);
            awaitOutage("the API server at");
            workloads.submit(vcjob("while-silent", 1));

            // The watch of the nodes cannot resume, since its resourceVersion has expired.
            cluster.add(node("added").label(Keys.NODE_GROUP, "new-group"));
            var listed = new AtomicBoolean();
            proxy.intercept(call -> {
                boolean ofNodes = call.path().endsWith("/nodes");
                if (ofNodes && !call.isWatch()) {
                    listed.set(true);
                }
                if (ofNodes && !listed.get()) {
                    call.fail(410);
                } else {
                    call.pass();
                }
            });
            awaitCurrentPageWith("main", "while-silent", "new-group");

            shell.run("kill -STOP " + dashboard.process().pid());
            workloads.submit(vcjob("while-paused", 1));
            awaitOutage("kubectl merapi dashboard");
            shell.run("kill -CONT " + dashboard.process().pid());
            awaitCurrentPageWith("main", "while-paused");
        }
        awaitOutage("kubectl merapi dashboard does not answer");
    }

    @Test
    void whatIsHiddenFollowsTheUsersRights() throws IOException {
        cluster.add(node("node-a"));
        workloads.submit(vcjob("train", 1));
        grant("list, watch");
        bind("clusterrolebinding");
        try (UserShell.BackgroundCommand dashboard = shell.start(COMMAND + "--as=" + USER)) {
            browser.open(DashboardTest.address(cluster, dashboard));
            awaitCurrentPageWith("#summary, #nodes", "1 running", "node-a");

            // A watch that is open would go on, since the API server checks rights only when one starts.
            cluster.kubectl("delete", "clusterrolebinding", USER).orThrow();
            awaitCurrentPageWith("#summary, #queues", "? running", "Jobs are hidden", "Queues are hidden");
            browser.eventually(() -> assertThat(browser.text("main")).doesNotContain("0 running", "train", "node-a"));
            awaitCurrentPageWith("#usage", "hidden from you");

            // The rights come back in one namespace and then in all, but for the right to watch.
            grant("list");
            bind("rolebinding");
            awaitCurrentPageWith("#summary", "1+ running", "Jobs outside the namespace " + cluster.namespace());
            bind("clusterrolebinding");
            awaitCurrentPageWith("#summary, #nodes", "1 running", "node-a");
            cluster.add(node("node-b"));
            awaitCurrentPageWith("#nodes", "node-b");
            browser.eventually(() -> assertThat(browser.text("body")).doesNotContainIgnoringCase("hidden"));
        }
    }

    private void bind(String kindOfBinding) {
        cluster.kubectl("create", kindOfBinding, USER, "--clusterrole=" + USER, "--user=" + USER)
                .orThrow();
    }

    private void grant(String verbs) {
        cluster.apply("""
                {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
                  rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, %s]}]}""".formatted(USER, verbs));
    }
}
