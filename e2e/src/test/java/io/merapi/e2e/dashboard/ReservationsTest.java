package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.queue;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.objects.ClusterSnapshot;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reservations on the dashboard's timeline. It is 09:20. */
@InBrowser
class ReservationsTest {
    static final ClusterSnapshot CLUSTER = ServedDashboard.simulate(
                    node("a", 4)
                            + queue("ml", "")
                            + queue("course", "")
                            + vcjob("vision", "first").queue("ml").gpus(2).spec("runningEstimate: 40m")
                            + vcjob("vision", "large")
                                    .queue("ml")
                                    .gpus(4)
                                    .spec("runningEstimate: 1h")
                                    .submitAfter(Duration.ofMinutes(1))
                            + "---\n{apiVersion: v1, kind: Node, metadata: {name: b, labels: {rack: r7}}, status: {allocatable: {cpu: 8, memory: 8Gi}}}\n"
                            + reservation("over", "2026-01-05T09:01:00Z", "4m", "")
                            + reservation("firmware", "2026-01-05T09:10:00Z", "20m", "")
                            + reservation("workshop", "2026-01-07T09:00:00Z", "8h", "course"),
                    Duration.ofMinutes(20))
            .snapshot();

    @AutoClose
    private final ServedDashboard dashboard = new ServedDashboard(CLUSTER);

    private final Browser browser;

    ReservationsTest(Browser browser) {
        this.browser = browser;
    }

    private static String reservation(String name, String start, String duration, String queues) {
        return """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: NodeReservation, metadata: {name: %s},
                  spec: {nodeSelector: {matchLabels: {rack: r7}}, start: '%s', duration: %s, queues: [%s]}}
                """.formatted(name, start, duration, queues);
    }

    @Test
    void bothKindsHaveARowAndTheAxisReachesIntoTheFuture() {
        browser.open(dashboard.url() + "?range=1h");

        assertThat(browser.texts("#reservations .track-row"))
                .containsExactly(
                        "Reservation for vision/large ml since 09:11:00; expected to start at 09:40:00 (in 20m)",
                        "NodeReservation firmware Active, for maintenance 09:10:00 to 09:30:00; on b",
                        "NodeReservation workshop Scheduled, for course Jan 7 09:00:00 (in 1d23h) to Jan 7 17:00:00; on b",
                        "NodeReservation over Ended, for maintenance 09:01:00 to 09:05:00; on b");
        // The axis is from 08:20 to 09:50.
        assertThat(browser.find("#reservations .expected-start").getDomAttribute("style"))
                .contains("left: 88.889%");
        assertThat(browser.all("#reservations .beyond")).hasSize(1);
        browser.eventually(
                () -> assertThat(browser.texts("#nodes .node-card .badge")).containsExactly("reserved: firmware"));

        browser.resize(Browser.PHONE);
        assertThat(browser.cutOff()).isEmpty();
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void oneThatIsFarOffLeavesTheWholeAxisToThePast() {
        dashboard.show(ServedDashboard.simulate(
                        node("a", 4) + reservation("firmware", "2026-01-07T09:00:00Z", "8h", ""), Duration.ofMinutes(1))
                .snapshot());
        browser.open(dashboard.url());

        assertThat(browser.find("#timeline .axis .now").getDomAttribute("style"))
                .contains("left: 100%");
        assertThat(browser.all("#reservations .beyond")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "range=5m&queue=ml, vision/large firmware",
        "range=5m&queue=course, firmware workshop",
        "range=5m&namespace=speech, firmware workshop",
        "range=5m&until=2026-01-05T09:06:00Z, over"
    })
    void theyFollowTheFiltersAndTheRange(String query, String names) {
        browser.open(dashboard.url() + "?" + query);

        assertThat(browser.texts("#reservations :is(strong, a)")).containsExactly(names.split(" "));
    }

    @Test
    void hiddenOnesAreSaidToBeHidden() {
        dashboard.show(ServedDashboard.visible(CLUSTER, List.of(), List.of("podgroups", "vcjobs")));
        browser.open(dashboard.url());

        assertThat(browser.text("#reservations")).contains("vision/large", "NodeReservations are hidden from you.");
    }
}
