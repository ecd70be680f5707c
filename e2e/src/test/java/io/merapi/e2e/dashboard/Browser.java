package io.merapi.e2e.dashboard;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.Executables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** A headless Chromium that can reach only loopback. A test gets it through {@link InBrowser}. */
public final class Browser implements AutoCloseable {
    public static final int DESKTOP = 1400;
    public static final int PHONE = 390;

    private static final int HEIGHT = 900;
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final ChromeDriver driver;

    /** Skips the test if chromedriver is not installed. */
    Browser() {
        Optional<Path> chromedriver = Executables.find("chromedriver");
        assumeTrue(chromedriver.isPresent(), "chromedriver is not on the PATH");
        var options = new ChromeOptions()
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        Executables.find("chromium").ifPresent(chromium -> options.setBinary(chromium.toFile()));
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(chromedriver.get().toFile())
                        .build(),
                options);
        driver.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", "UTC"));
        reset();
    }

    /** An empty page in a light window of desktop width. */
    void reset() {
        // A later test's server may get the same port, and with it this page's storage.
        script("if (location.protocol === 'http:') addEventListener('pagehide', () => localStorage.clear())");
        driver.get("about:blank");
        resize(DESKTOP);
        useColourScheme("light");
        errors();
    }

    public ChromeDriver driver() {
        return driver;
    }

    /** Opens the dashboard, and waits until it shows the cluster. */
    public void open(String url) {
        driver.get(url);
        eventually(() -> assertThat(all(".panel")).as("panels").isNotEmpty());
    }

    public void resize(int width) {
        resize(width, HEIGHT);
    }

    public void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand("Emulation.setScrollbarsHidden", Map.of("hidden", true));
    }

    /** The scheme is light or dark. */
    public void useColourScheme(String scheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    public WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    public List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    /** The first element that matches the selector and shows the text. */
    public WebElement find(String selector, String text) {
        Object found = script(
                "return [...document.querySelectorAll(arguments[0])].find(e => e.innerText.includes(arguments[1]))",
                selector,
                text);
        assertThat(found).as("%s with the text %s", selector, text).isNotNull();
        return (WebElement) found;
    }

    /** The visible text of the first element that matches. */
    public String text(String selector) {
        return find(selector).getText();
    }

    /** The visible text of each element that matches, with each run of white space as one space. */
    public List<String> texts(String selector) {
        return strings(
                "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText.replace(/\\s+/g, ' ').trim())",
                selector);
    }

    public Object script(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** Runs a script that returns an array. */
    public List<String> strings(String script, Object... arguments) {
        return ((List<?>) requireNonNull(script(script, arguments)))
                .stream().map(String::valueOf).toList();
    }

    /** Sends keys to whatever has the focus. */
    public void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** The visible elements that reach past the side of the window, or whose text is cut off. */
    public List<String> cutOff() {
        return strings("""
                return [...document.querySelectorAll('main *')].filter(element => {
                  const box = element.getBoundingClientRect();
                  const clips = getComputedStyle(element).overflowX !== 'visible' && !element.matches('input, select, svg');
                  return box.width > 0
                      && (box.left < 0 || box.right > innerWidth || (clips && element.scrollWidth > element.clientWidth));
                }).map(element => element.outerHTML.slice(0, 200))""");
    }

    /** What the page has written to the console since the last call, including uncaught errors. */
    public List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    public void eventually(ThrowingRunnable assertions) {
        Await.atMost(TIMEOUT).untilAsserted(() -> {
            try {
                assertions.run();
            } catch (WebDriverException e) {
                throw new AssertionError(e.toString(), e);
            }
        });
    }

    /** Saves what the window shows. */
    public void screenshot(Path png) throws IOException {
        Files.write(png, driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
