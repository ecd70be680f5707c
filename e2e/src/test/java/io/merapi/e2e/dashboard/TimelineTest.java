package io.merapi.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;

/** What the timeline and the list of waiting jobs say about the jobs of {@link BusyCluster}, where it is 09:00. */
@InBrowser
class TimelineTest {
    @AutoClose
    private static final ServedDashboard DASHBOARD = new ServedDashboard(BusyCluster.SNAPSHOT);

    private final Browser browser;

    TimelineTest(Browser browser) {
        this.browser = browser;
        browser.open(DASHBOARD.url());
    }

    private WebElement row(String job) {
        return browser.find("#timeline .track-row", job);
    }

    private List<WebElement> pieces(String job, String selector) {
        return row(job).findElements(By.cssSelector(selector));
    }

    private List<String> marks(String job) {
        return pieces(job, ".mark").stream().map(WebElement::getText).toList();
    }

    /** The seconds that a piece covers of a range of an hour. */
    private double seconds(WebElement piece) {
        return ((Number) browser.script(
                        "return 3600 * arguments[0].offsetWidth / arguments[0].parentNode.offsetWidth", piece))
                .doubleValue();
    }

    @Test
    void aPreemptedJobHasAShortSegmentWithItsCauseAndWaitsSinceThen() {
        assertThat(pieces("vision/victim", ".run"))
                .singleElement()
                .satisfies(run -> assertThat(seconds(run)).isCloseTo(33, within(6.0)));
        assertThat(marks("vision/victim")).containsExactly("▼");
        assertThat(row("vision/victim").getText())
                .contains("Waiting", "ran 33s", "Preempted at 08:50:33 after 33s", "vcjob/preemptor");
        assertThat(browser.find("#waiting tbody tr", "vision/victim").getText()).contains("9m27s");
    }

    @Test
    void aSuspendedJobsSegmentEndsAtTheSuspension() {
        assertThat(pieces("ml/paused", ".run"))
                .singleElement()
                .satisfies(run -> assertThat(seconds(run)).isCloseTo(300, within(6.0)));
        assertThat(marks("ml/paused")).containsExactly("■");
        assertThat(row("ml/paused").getText()).contains("Suspended at 08:43:00 after 5m");
    }

    @Test
    void aJobThatRestartedSixTimesHasSevenSegmentsAndListsEachCause() {
        assertThat(pieces("speech/restarts", ".run.failed")).hasSize(6);
        assertThat(pieces("speech/restarts", ".run.running")).hasSize(1);
        assertThat(marks("speech/restarts")).hasSize(6).containsOnly("✕");
        assertThat(row("speech/restarts").getText())
                .contains("7 runs", "exit code 136")
                .doesNotContain("exit code 131");

        pieces("speech/restarts", "summary").getFirst().click();

        assertThat(row("speech/restarts").getText())
                .containsSubsequence(
                        "code 131", "code 132", "code 133", "code 134", "code 135", "code 136", "Running since");
    }

    @Test
    void runsThatTheHistoryHasDroppedAreNotDrawnAsAWait() {
        browser.open(DASHBOARD.url() + "?range=24h");
        pieces("crashloop", "summary").getFirst().click();

        assertThat(row("crashloop").getText()).contains("ran over", "23 runs", "3 earlier runs, no longer recorded");
        assertThat(pieces("crashloop", ".run")).hasSize(20);
        assertThat(pieces("crashloop", ".dropped")).hasSize(1);
        assertThat(pieces("crashloop", ".wait")).allMatch(wait -> wait.getRect().getWidth() < 3);
    }

    @Test
    void theTimeUntilAFailedJobIsRetriedIsNotDrawnAsAWait() {
        browser.open(DASHBOARD.url() + "?range=24h&namespace=ml");

        assertThat(pieces("second-try", ".run")).hasSize(2);
        assertThat(pieces("second-try", ".wait.stopped"))
                .map(piece -> piece.getDomAttribute("title"))
                .singleElement()
                .asString()
                .contains("1h30m");
        assertThat(pieces("second-try", ".wait:not(.stopped)"))
                .allMatch(wait -> wait.getRect().getWidth() < 3);
    }

    @Test
    void aFailedAndACompletedJobDifferInColourAndWordAndShowTheirWholeNames() {
        String failed = "resnet50-imagenet-lr-sweep-0001";
        String completed = "resnet50-imagenet-lr-sweep-0002";

        assertThat(row(failed).getText()).contains("Failed", "exit code 2", "on node gpu-");
        assertThat(row(completed).getText()).contains("Completed").doesNotContain("Failed");
        for (String piece : List.of(".run", ".badge")) {
            assertThat(pieces(failed, piece).getFirst().getCssValue("background-color"))
                    .isNotEqualTo(pieces(completed, piece).getFirst().getCssValue("background-color"));
        }
        assertThat(browser.cutOff()).isEmpty();
    }

    @Test
    void aPodGroupWhoseOnlyPodFailedIsFailedWithItsTime() {
        assertThat(row("podgroup/export").getText())
                .contains("ran 2m", "Failed at 08:47:00 after 2m", "exit code 1")
                .doesNotContain("Completed");
    }

    @Test
    void neitherManyWaitingJobsNorAnOldOneHideTheRecentRuns() {
        assertThat(browser.text("#summary")).contains("51 running", "254 waiting");
        assertThat(browser.all("#timeline .track .run.running")).hasSize(51);
        assertThat(row("three-days-old").getText()).contains("ran 3d");
        assertThat(pieces("sweep-0002", ".run").getFirst().getRect().getWidth()).isGreaterThan(30);
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void theRangeShowsWhatRanInIt() {
        assertThat(browser.text("#timeline")).doesNotContain("this-morning");

        browser.find("#timeline .choices a", "6h").click();
        assertThat(browser.text("#timeline")).contains("this-morning", "sweep-0002");

        browser.find("#timeline .choices a", "15m").click();
        assertThat(browser.driver().getCurrentUrl()).endsWith("?range=15m");
        assertThat(browser.text("#timeline"))
                .contains("victim", "three-days-old")
                .doesNotContain("sweep-0002");

        browser.find("#timeline .choices a", "Earlier").click();
        assertThat(browser.text("#timeline")).contains("sweep-0002");
    }

    @Test
    void aShortRunOfHoursAgoCanBeSeenClosely() {
        browser.open(DASHBOARD.url() + "?range=5m&until=2026-01-08T04:03:00Z");

        assertThat(browser.texts("#timeline .job-name"))
                .containsExactly("vision/this-morning", "language/three-days-old");
        assertThat(pieces("this-morning", ".run").getFirst().getRect().getWidth())
                .isGreaterThan(60);
    }

    @Test
    void everyJobThatIsCountedCanBeReachedFromAShortRange() {
        browser.open(DASHBOARD.url() + "?range=5m&state=Suspended");
        assertThat(row("ml/paused").getText()).contains("Suspended at 08:43:00");

        browser.find("#summary a", "2 completed").click();
        assertThat(browser.text("#timeline")).contains("No matching job", "2 jobs ended earlier");
        browser.find("#timeline a", "Show all time").click();

        assertThat(browser.texts("#timeline .job-name"))
                .containsExactly("vision/resnet50-imagenet-lr-sweep-0002", "vision/this-morning");
    }

    @Test
    void everyWaitingJobCanBeListed() {
        for (int page = 0; page < 3; page++) {
            browser.find("#waiting .pager button").click();
        }

        assertThat(browser.texts("#waiting .job-name")).hasSize(254).doesNotHaveDuplicates();
    }
}
