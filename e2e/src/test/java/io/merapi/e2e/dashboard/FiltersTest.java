package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.queue;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The dashboard's filters, and the URL that keeps them. */
@InBrowser
class FiltersTest {
    @AutoClose
    private static final ServedDashboard DASHBOARD = new ServedDashboard(ServedDashboard.simulate(
                    node("a", 4)
                            + queue("ml", "")
                            + queue("ml-infra", "")
                            + queue("research", "")
                            + queue("speech", "parent: research")
                            + vcjob("vision", "train").queue("ml")
                            + vcjob("vision", "large").queue("ml").gpus(8).user("user-ab")
                            + vcjob("vision-2", "html").queue("ml-infra").user("user-ab")
                            + vcjob("ml", "done").queue("speech").runFor(Duration.ofMinutes(1)),
                    Duration.ofMinutes(5))
            .snapshot());

    private final Browser browser;

    FiltersTest(Browser browser) {
        this.browser = browser;
    }

    private List<String> jobs() {
        return browser.texts(".job-name").stream().distinct().toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            namespace=vision         | vision/train vision/large
            namespace=ml             | ml/done
            queue=ml                 | vision/train vision/large
            queue=research           | ml/done
            user=user-a              | vision/train ml/done
            state=Waiting            | vision/large
            state=Completed          | ml/done
            queue=ml&user=user-ab    | vision/large
            search=VISION+htm        | vision-2/html
            """)
    void aFilterInTheUrlSelectsExactlyItsJobs(String query, String expected) {
        browser.open(DASHBOARD.url() + "?" + query);

        assertThat(jobs()).containsExactlyInAnyOrder(expected.split(" "));
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aChoiceSurvivesAReloadAndTheBackButtonUndoesIt() {
        browser.open(DASHBOARD.url());
        browser.find("select[name=queue] option[value=ml]").click();
        browser.find("#summary a.running").click();
        assertThat(browser.driver().getCurrentUrl()).endsWith("?queue=ml&state=Running");

        browser.driver().navigate().refresh();
        browser.eventually(() -> assertThat(jobs()).containsExactly("vision/train"));
        assertThat(browser.texts("#filters option:checked")).containsExactly("All", "ml", "All", "Running");

        browser.driver().navigate().back();
        browser.eventually(() -> assertThat(jobs()).containsExactlyInAnyOrder("vision/train", "vision/large"));

        browser.find("#clear-filters").click();
        assertThat(jobs()).hasSize(4);
        assertThat(browser.driver().getCurrentUrl()).isEqualTo(DASHBOARD.url());
    }

    @Test
    void aJobShowsItsOwnerAndCanBeFoundByIt() {
        String owned = vcjob("default", "extract").toString().replaceFirst("metadata: \\{", """
                metadata: {ownerReferences: [
                  {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, name: etl, uid: flow, controller: true}],""");
        try (var dashboard = new ServedDashboard(
                ServedDashboard.simulate(node("a", 4) + owned + vcjob("default", "other"), Duration.ofMinutes(1))
                        .snapshot())) {
            browser.open(dashboard.url() + "?search=jobflow/etl");

            assertThat(jobs()).containsExactly("default/extract");
            assertThat(browser.text("#timeline")).contains("of jobflow/etl");
        }
    }

    @Test
    void aValueThatNoJobHasIsShownAsTextAndSelectsNothing() {
        browser.open(DASHBOARD.url() + "?user=%3Cimg+src%3Dx%3E&range=never");

        assertThat(browser.texts("select[name=user] option:checked")).containsExactly("<img src=x>");
        assertThat(jobs()).isEmpty();
        assertThat(browser.all("img")).isEmpty();
        assertThat(browser.errors()).isEmpty();
    }
}
