package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.dashboard.ClusterSource;
import io.merapi.cli.dashboard.ClusterView;
import io.merapi.cli.dashboard.ConnectionStatus;
import io.merapi.cli.dashboard.Dashboard;
import io.merapi.cli.dashboard.DashboardServer;
import io.merapi.cli.objects.ClusterSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the dashboard says when its data is out of date, and when the user's rights hide some of it. */
@InBrowser
class NotesTest {
    private static final ClusterSnapshot CLUSTER = ServedDashboard.simulate(
                    node("a", 2)
                            + vcjob("vision", "train")
                            + vcjob("speech", "tune")
                            + vcjob("speech", "large").gpus(2).submitAfter(Duration.ofMinutes(1)),
                    Duration.ofMinutes(6))
            .snapshot();
    private static final ClusterView VIEW = new ClusterView("https://cluster.example", ClusterLister.of(CLUSTER));

    @Test
    void anOutageStaysInViewAndStopsTheClock(Browser browser) {
        ClusterSource silent = new ClusterSource() {
            @Override
            public ClusterView current() {
                return VIEW;
            }

            @Override
            public ConnectionStatus status() {
                return new ConnectionStatus(
                        CLUSTER.time().plusSeconds(720).toString(),
                        CLUSTER.time().toString(),
                        "<b>no answer</b>");
            }
        };
        try (DashboardServer server = Dashboard.serve(0, silent)) {
            browser.resize(Browser.PHONE, 400);
            browser.open(server.url());

            assertThat(browser.text("#outage")).contains("Out of date since 09:06:00 (12m ago): <b>no answer</b>");
            assertThat(browser.texts("#waiting td")).contains("5m");
            assertThat(browser.script("""
                            scrollTo({top: document.body.scrollHeight, behavior: 'instant'});
                            const note = document.getElementById('outage').getBoundingClientRect();
                            return scrollY > 0 && note.top >= 0 && note.bottom < innerHeight && note.right <= innerWidth""")).isEqualTo(true);
        }
    }

    @Test
    void afterTheMachineHasSleptTheNoteDoesNotWaitForARequestToFail(Browser browser) {
        var answer = new AtomicReference<>(CompletableFuture.completedFuture(VIEW));
        ClusterSource source = new ClusterSource() {
            @Override
            public ClusterView current() {
                return answer.get().join();
            }

            @Override
            public ConnectionStatus status() {
                return new ConnectionStatus(
                        CLUSTER.time().toString(), CLUSTER.time().toString(), "");
            }
        };
        try (DashboardServer server = Dashboard.serve(0, source)) {
            browser.open(server.url());
            assertThat(browser.all("#outage")).isEmpty();
            answer.set(new CompletableFuture<>());

            // In a sleep, only the wall clock goes on.
            browser.script("const real = Date.now; Date.now = () => real() + 3 * 3600 * 1000");
            browser.eventually(
                    () -> assertThat(browser.text("#outage")).contains("since 09:06:00 (3h ago): waiting for"));

            answer.get().complete(VIEW);
            browser.eventually(() -> assertThat(browser.all("#outage")).isEmpty());
            assertThat(browser.texts("#waiting td")).contains("5m");
        }
    }

    @Test
    void aStateThatTakesLongToComputeIsLateButNoOutage(Browser browser) {
        var answer = new AtomicReference<>(CompletableFuture.completedFuture(VIEW));
        var isComputing = new AtomicBoolean();
        var problem = new AtomicReference<>("");
        ClusterSource source = new ClusterSource() {
            @Override
            public ClusterView current() {
                CompletableFuture<ClusterView> view = answer.get();
                isComputing.compareAndSet(false, !view.isDone());
                return view.join();
            }

            @Override
            public ConnectionStatus status() {
                String now =
                        CLUSTER.time().plusSeconds(isComputing.get() ? 3600 : 0).toString();
                return new ConnectionStatus(now, now, problem.get());
            }
        };
        try (DashboardServer server = Dashboard.serve(0, source)) {
            browser.open(server.url());
            answer.set(new CompletableFuture<>());

            browser.eventually(() -> assertThat(browser.text("#delay")).startsWith("As of 09:06:00 (1h ago)"));
            assertThat(browser.all("#outage")).isEmpty();

            problem.set("no answer");
            browser.eventually(
                    () -> assertThat(browser.text("#outage")).contains("since 09:06:00 (1h ago): no answer"));
            assertThat(browser.all("#delay")).isEmpty();

            problem.set("");
            answer.get().complete(VIEW);
            browser.eventually(() -> assertThat(browser.all("#outage, #delay")).isEmpty());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''        | ''          | ''     | ? running ? waiting Jobs are hidden from you.
            ''        | podgroups vcjobs pods | ''     | 1+ running ? waiting Jobs outside the namespace vision are hidden from you.
            nodes     | podgroups vcjobs pods | vision | 1 running 0 waiting
            nodes     | podgroups vcjobs pods | speech | ? running ? waiting Jobs in the namespace speech are hidden from you.
            vcjobs    | ''          | ''     | 2+ running 1+ waiting Jobs other than vcjobs are hidden from you.
            nodes queues podgroups | vcjobs pods | '' | 2 running 1 waiting Ended and suspended vcjobs outside the namespace vision are hidden from you.
            """)
    void jobsThatMayBeHiddenAreNotCountedAsNone(
            String inCluster, String inVision, String namespace, String summary, Browser browser) {
        try (var dashboard = new ServedDashboard(CLUSTER)) {
            dashboard.show(
                    ServedDashboard.visible(CLUSTER, List.of(inCluster.split(" ")), List.of(inVision.split(" "))));
            browser.open(dashboard.url() + "?namespace=" + namespace);

            assertThat(browser.texts("#summary")).containsExactly(summary);
            assertThat(browser.text("#rights")).startsWith("Hidden from you: ").contains("pods");
            assertThat(browser.text("#waiting").contains(" job waits.")).isEqualTo(summary.contains("0 waiting"));
            assertThat(browser.errors()).isEmpty();
        }
    }
}
