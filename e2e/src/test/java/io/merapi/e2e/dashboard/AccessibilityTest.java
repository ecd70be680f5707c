package io.merapi.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

/** The crowded page in a narrow window, in both colour schemes, and with the keyboard alone. */
@InBrowser
class AccessibilityTest {
    @AutoClose
    private static final ServedDashboard DASHBOARD = new ServedDashboard(BusyCluster.SNAPSHOT);

    private final Browser browser;

    AccessibilityTest(Browser browser) {
        this.browser = browser;
    }

    @ParameterizedTest
    @ValueSource(ints = {Browser.PHONE, 820, 1100})
    void nothingIsCutOffInANarrowWindow(int width) {
        browser.resize(width);
        browser.open(DASHBOARD.url() + "?range=24h");
        browser.eventually(() -> assertThat(browser.text("#nodes")).contains("gpu-7"));

        assertThat(browser.cutOff()).isEmpty();
        assertThat(browser.find("#timeline .track").getRect().getWidth()).isGreaterThan(320);
        assertThat(browser.find("#waiting td.prose").getRect().getWidth()).isGreaterThan(320);
        assertThat(browser.find("#waiting .message").getText()).contains("capability");
    }

    /** The threshold and the formula are those of WCAG 2, level AA. */
    @ParameterizedTest
    @ValueSource(strings = {"light", "dark"})
    void allTextHasEnoughContrast(String scheme) {
        browser.useColourScheme(scheme);
        browser.open(DASHBOARD.url());
        browser.eventually(() -> assertThat(browser.text("#nodes")).contains("gpu-7"));

        List<String> faint = browser.strings("""
                const probe = document.body.appendChild(document.createElement('i'));
                const luminance = colour => {
                  probe.style.color = `color(from ${colour} xyz-d65 x y z)`;
                  return Number(getComputedStyle(probe).color.split(' ')[2]) + 0.05;
                };
                const background = element => {
                  const own = getComputedStyle(element).backgroundColor;
                  return own === 'rgba(0, 0, 0, 0)' ? background(element.parentElement) : own;
                };
                const pairs = new Map([...document.querySelectorAll('body *')]
                    .filter(element => [...element.childNodes].some(node => node instanceof Text && node.data.trim()))
                    .map(element => [getComputedStyle(element).color + '|' + background(element), element.textContent]));
                return [...pairs].filter(([pair]) => {
                  const [darker, lighter] = pair.split('|').map(luminance).sort((a, b) => a - b);
                  return !(lighter / darker >= 4.5);
                }).map(String)""");

        assertThat(faint).isEmpty();
    }

    private void tabTo(String selector, String text) {
        Object target = browser.find(selector, text);
        for (int presses = 0;
                presses < 40 && !browser.driver().switchTo().activeElement().equals(target);
                presses++) {
            browser.press(Keys.TAB);
        }
        assertThat(browser.driver().switchTo().activeElement()).as(text).isEqualTo(target);
        assertThat(browser.script("return getComputedStyle(document.activeElement).outlineStyle"))
                .isEqualTo("solid");
    }

    @Test
    void theKeyboardReachesTheFilters() {
        browser.open(DASHBOARD.url());

        tabTo("select[name=queue]", "All");
        browser.press("speech");
        tabTo("#summary a", "running");
        browser.press(Keys.ENTER);

        assertThat(browser.driver().getCurrentUrl()).endsWith("?queue=speech&state=Running");
        assertThat(browser.driver().switchTo().activeElement().getText()).isEqualTo("5 running");
    }

    @Test
    void theKeyboardReachesTheRangeTheCausesAndAJob() {
        browser.open(DASHBOARD.url() + "?queue=speech");

        tabTo("#panels a", "Timeline");
        browser.press(Keys.ENTER);
        tabTo("#timeline .choices a", "6h");
        browser.press(Keys.ENTER);
        assertThat(browser.driver().getCurrentUrl()).endsWith("&range=6h");

        tabTo("#timeline .job-name", "restarts");
        browser.press(Keys.ENTER);
        assertThat(browser.driver().getCurrentUrl()).contains("job=speech+vcjob%2Frestarts");
        browser.driver().navigate().back();
        browser.eventually(
                () -> assertThat(browser.driver().switchTo().activeElement().getText())
                        .isEqualTo("speech/restarts"));

        browser.press(Keys.TAB, Keys.ENTER);
        assertThat(browser.text("#timeline details")).contains("exit code 131");
    }
}
