package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.queue;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shares of queues, the cluster's capacity, and the queues' colours. */
@InBrowser
class QueuesPanelTest {
    private static final String TWELVE_QUEUES =
            BusyCluster.TEAMS.stream().map(team -> queue(team, "")).collect(Collectors.joining()) + queue("urgent", "");

    private final Browser browser;

    QueuesPanelTest(Browser browser) {
        this.browser = browser;
    }

    private static ClusterSnapshot after(String manifests) {
        return ServedDashboard.simulate(manifests, Duration.ofMinutes(1)).snapshot();
    }

    private String row(String queue) {
        return browser.find("#queues tbody tr", queue).getText();
    }

    @Test
    void theRootShowsTheCapacityWhateverTheDemand() {
        try (var dashboard = new ServedDashboard(
                after(node("a", 8) + node("b", 8) + vcjob("default", "small").gpus(2)))) {
            browser.open(dashboard.url());

            assertThat(row("root")).contains("capacity of 2 nodes", "8/128", "64Gi/1024Gi", "2/16");
            assertThat(row("default")).contains("2/2").doesNotContain("over share");
        }
    }

    @Test
    void aQueueThatUsesMoreThanItsShareSaysSo() {
        try (var dashboard = new ServedDashboard(after(node("a", 8)
                + queue("early", "")
                + queue("late", "")
                + vcjob("default", "first").queue("early").gpus(6)
                + vcjob("default", "second").queue("late").gpus(4).submitAfter(Duration.ofSeconds(1))))) {
            browser.open(dashboard.url());

            assertThat(row("early")).contains("over share");
            assertThat(browser.texts("#queues .share strong")).containsExactly("6/4");
            assertThat(row("late") + row("root")).doesNotContain("over share");
        }
    }

    @Test
    void aResourceThatDeservedLeavesOutIsNotOverShare() {
        String manifests = node("a", 8)
                + queue("within", "deserved: {nvidia.com/gpu: 4}")
                + queue("beyond", "deserved: {nvidia.com/gpu: 0}")
                + vcjob("default", "first").queue("within").gpus(2)
                + vcjob("default", "second").queue("beyond");
        String conf = SchedulerConfig.BUILT_IN.replace("proportion", "capacity");
        try (var dashboard = new ServedDashboard(
                ServedDashboard.simulate(manifests, Duration.ofMinutes(1), conf).snapshot())) {
            browser.open(dashboard.url());

            assertThat(row("within")).contains("nvidia.com/gpu", "2/4").doesNotContain("over share", "/0");
            assertThat(row("beyond")).contains("over share");
        }
    }

    /** Each as "NAME rgb(R, G, B)". */
    private List<String> colours() {
        return browser.strings("""
                return [...document.querySelectorAll('#queues .queue-name')].map(
                    name => name.textContent + ' ' + getComputedStyle(name.firstChild).backgroundColor)""");
    }

    @Test
    void aQueueKeepsItsColourAfterAReloadUnderAFilterAndWhenQueuesAreAdded() {
        try (var dashboard = new ServedDashboard(after(TWELVE_QUEUES))) {
            browser.open(dashboard.url());
            List<String> before = colours();

            dashboard.show(after(TWELVE_QUEUES
                    + queue("aaa", "")
                            .replace("metadata: {", "metadata: {annotations: {merapi.io/submit-after: 10s}, ")));
            browser.open(dashboard.url());
            assertThat(colours()).hasSize(14).containsAll(before);

            browser.open(dashboard.url() + "?queue=vision");
            assertThat(colours()).hasSize(2).isSubsetOf(before);
        }
    }

    @Test
    void aQueueKeepsItsColourWhenOthersAreDeleted() {
        String newer =
                IntStream.range(0, 7).mapToObj(index -> queue("z" + index, "")).collect(Collectors.joining());
        try (var dashboard = new ServedDashboard(after(TWELVE_QUEUES + newer))) {
            browser.open(dashboard.url());
            List<String> before = colours();

            dashboard.show(after(newer));
            browser.open(dashboard.url());

            assertThat(colours()).hasSize(9).isSubsetOf(before);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"light", "dark"})
    void noTwoOfTwelveQueuesHaveLikeColours(String scheme) {
        try (var dashboard = new ServedDashboard(after(TWELVE_QUEUES))) {
            browser.useColourScheme(scheme);
            browser.open(dashboard.url());

            // In the Oklab colour space, a distance of 0.02 is just noticeable.
            List<String> alike = browser.strings("""
                    const queues = [...document.querySelectorAll('#queues .queue-name')].map(name => {
                      name.style.color = `oklab(from ${getComputedStyle(name.firstChild).backgroundColor} l a b)`;
                      return {name: name.textContent, lab: getComputedStyle(name).color.match(/-?[\\d.]+(e-\\d+)?/g)};
                    });
                    const distance = (a, b) => Math.hypot(...a.lab.map((value, axis) => value - b.lab[axis]));
                    return queues.flatMap((a, index) => queues.slice(0, index)
                        .filter(b => !(distance(a, b) >= 0.1)).map(b => `${a.name} ${b.name} ${distance(a, b)}`))""");

            assertThat(colours()).hasSize(13);
            assertThat(alike).isEmpty();
        }
    }
}
