package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.objects.ClusterSnapshot;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

/** What the user has selected, focused or typed survives the page's updates. */
@InBrowser
class UpdatesInPlaceTest {
    private static final String MANIFESTS = node("a", 8)
            + vcjob("default", "first").runFor(ofMinutes(3))
            + vcjob("default", "second").submitAfter(ofMinutes(1))
            + vcjob("default", "ahead").gpus(7).submitAfter(ofMinutes(1))
            + vcjob("default", "too-large").gpus(9).submitAfter(ofMinutes(1))
            + vcjob("default", "new").gpus(9).submitAfter(ofMinutes(3));

    @AutoClose
    private final ServedDashboard dashboard = new ServedDashboard(after(ofMinutes(2)));

    private final Browser browser;

    UpdatesInPlaceTest(Browser browser) {
        this.browser = browser;
        browser.open(dashboard.url());
    }

    private static ClusterSnapshot after(Duration time) {
        return ServedDashboard.simulate(MANIFESTS, time).snapshot();
    }

    private void update() {
        dashboard.show(after(ofMinutes(4)));
        browser.eventually(() ->
                assertThat(browser.texts("#waiting .job-name")).containsExactly("default/too-large", "default/new"));
    }

    private Object selection() {
        return browser.script("return String(getSelection())");
    }

    @Test
    void aSelectedMessageStaysSelectedWhileRowsComeAndGo() {
        WebElement row = browser.find("#waiting tbody tr", "too-large");
        browser.script("getSelection().selectAllChildren(arguments[0].querySelector('.message'))", row);
        Object message = selection();
        assertThat(message).asString().contains("nvidia.com/gpu");

        update();

        assertThat(selection()).isEqualTo(message);
        assertThat(row.getText()).contains("3m");
    }

    @Test
    void aRowThatMovesUpKeepsItsSelectionAndFocus() {
        assertThat(browser.texts("#timeline .job-name")).containsExactly("default/second", "default/first");
        WebElement link = browser.find("#timeline .job-name", "first");
        browser.script("arguments[0].focus(); getSelection().selectAllChildren(arguments[0])", link);

        update();

        assertThat(browser.texts("#timeline .job-name")).containsSubsequence("default/first", "default/second");
        assertThat(selection()).isEqualTo("default/first");
        assertThat(browser.driver().switchTo().activeElement()).isEqualTo(link);
    }

    @Test
    void typingGoesOnAcrossAnUpdate() {
        browser.find("input[name=search]").sendKeys("default/");

        update();
        browser.press("new");

        assertThat(browser.texts("#waiting .job-name")).containsExactly("default/new");
    }
}
