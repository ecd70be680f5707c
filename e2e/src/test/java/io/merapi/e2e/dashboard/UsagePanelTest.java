package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The dashboard's charts of usage by day. Today is 2026-01-05. */
@InBrowser
class UsagePanelTest {
    static final ClusterSnapshot CLUSTER = withRecords();

    @AutoClose
    private static final ServedDashboard DASHBOARD = new ServedDashboard(CLUSTER);

    private final Browser browser;

    UsagePanelTest(Browser browser) {
        this.browser = browser;
    }

    private static ClusterSnapshot withRecords() {
        ClusterSnapshot queues = ServedDashboard.simulate(
                        queue("research", "") + queue("vision", "parent: research") + queue("speech", ""),
                        Duration.ZERO)
                .snapshot();
        String manyUsers = IntStream.rangeClosed(1, 12)
                .mapToObj(index -> "user-%d: [0, 3600]".formatted(index))
                .collect(Collectors.joining(", "));
        var objects = new ArrayList<>(queues.all());
        objects.add(record("2026-01-05", """
                {name: vision, users: {user-a: [7200, 3600]}}, {name: speech, users: {"<img src=x>": [36000, 18000]}}"""));
        objects.add(record("2026-01-03", "{name: vision, users: {user-a: [3600, 7200]}}"));
        objects.add(record("2025-12-20", "{name: speech, users: {" + manyUsers + "}}"));
        return new ClusterSnapshot(queues.time(), queues.schedulerSettings(), objects);
    }

    /** Each user has the seconds of CPU and of GPU. */
    private static StoredObject record(String day, String queues) {
        String yaml = """
                {apiVersion: merapi.io/v1alpha1, kind: UsageRecord, metadata: {name: %s-0},
                  spec: {through: '%sT08:59:00Z', resources: [cpu, merapi.io/gpu], queues: [%s]}}""".formatted(day, day, queues);
        return new StoredObject(
                UsageRecord.class, new KubernetesSerialization().unmarshal("---\n" + yaml, ObjectNode.class));
    }

    private void expect(String by, String... legend) {
        browser.eventually(
                () -> assertThat(browser.texts("#usage-by-" + by + " li")).containsExactly(legend));
    }

    @Test
    void itChartsEachDayByQueueAndByUser() {
        browser.open(DASHBOARD.url());

        expect("queue", "speech 5", "vision 3");
        expect("user", "<img src=x> 5", "user-a 3");
        assertThat(browser.strings("""
                        return [...document.querySelectorAll('#usage-by-queue .columns > div')]
                            .map(day => [...day.children].map(part => parseInt(part.style.height)).join('+'))""")).containsExactly("", "", "", "", "", "33", "", "83+16");

        browser.find("#usage-by-queue summary").sendKeys(Keys.ENTER);
        assertThat(browser.texts("#usage-by-queue tbody tr"))
                .startsWith("Jan 5 6 speech 5, vision 1", "Jan 4 0", "Jan 3 2 vision 2");

        browser.find("select[name=unit] option[value=cpu-hours]").click();
        expect("queue", "speech 10", "vision 3");
        assertThat(browser.all("img")).isEmpty();
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void theUsersPastTheTenthAreAddedUp() {
        browser.resize(Browser.PHONE);
        browser.open(DASHBOARD.url() + "?days=90d");

        expect("queue", "speech 17", "vision 3");
        assertThat(browser.texts("#usage-by-user li")).hasSize(11).endsWith("4 more users 4");
        assertThat(browser.cutOff()).isEmpty();
    }

    @Test
    void itFollowsTheFiltersAndSaysWhichItCannot() {
        browser.open(DASHBOARD.url() + "?queue=research&namespace=ml");
        expect("user", "user-a 3");
        assertThat(browser.text("#usage")).contains("not recorded by namespace");

        browser.find("#clear-filters").click();
        expect("user", "<img src=x> 5", "user-a 3");
        browser.find("#usage-by-user a", "<img").click();
        expect("queue", "speech 5");

        browser.open(DASHBOARD.url() + "?user=user");
        browser.eventually(() -> assertThat(browser.text("#usage")).contains("No usage is recorded for these filters"));
    }
}
