package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The dashboard's view of one job. At 09:05, urgent preempts train, which then waits. It is 09:08. */
@InBrowser
class JobViewTest {
    static final ClusterSnapshot CLUSTER = ServedDashboard.simulate(
                    node("a", 4)
                            + "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}\n"
                            + vcjob("vision", "train").gpus(4).user("'<img src=x>'")
                            + vcjob("speech", "urgent")
                                    .gpus(2)
                                    .spec("priorityClassName: high")
                                    .submitAfter(Duration.ofMinutes(5)),
                    Duration.ofMinutes(8),
                    SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"))
            .snapshot();

    @AutoClose
    private final ServedDashboard dashboard = new ServedDashboard(CLUSTER);

    private final Browser browser;

    JobViewTest(Browser browser) {
        this.browser = browser;
    }

    private void open(String job) {
        browser.open(dashboard.url() + "?job=" + job);
    }

    private void expect(String selector, String... texts) {
        browser.eventually(() -> assertThat(browser.text(selector)).contains(texts));
    }

    private void show(Duration later, Stream<StoredObject> objects) {
        dashboard.show(new ClusterSnapshot(CLUSTER.time().plus(later), CLUSTER.schedulerSettings(), objects.toList()));
    }

    @Test
    void itShowsTheHistoryAndWhyAndIsReachedByKeyboard() {
        browser.open(dashboard.url() + "?namespace=vision");
        browser.find("#waiting a", "train").sendKeys(Keys.ENTER);

        expect("#job", "vision/vcjob/train", "Waiting", "<img src=x>");
        assertThat(browser.driver().getCurrentUrl()).endsWith("?namespace=vision&job=vision+vcjob%2Ftrain");
        expect("#history tbody", "Run 1", "09:00:00", "Preempted", "vcjob/urgent");
        expect(
                "#why",
                "NotEnoughResources",
                "1 of 1 in queue default",
                "speech/urgent",
                "Any one of these would start it now");
        assertThat(browser.texts("#why pre")).isNotEmpty().allMatch(command -> command.startsWith("kubectl "));
        assertThat(browser.all("img")).isEmpty();
        browser.resize(Browser.PHONE);
        assertThat(browser.cutOff()).isEmpty();

        browser.find("#history a", "urgent").sendKeys(Keys.ENTER);
        expect("#pods", "urgent-worker-0", "Running");

        browser.press(Keys.TAB, Keys.ENTER);
        expect("#waiting", "train");
        assertThat(browser.driver().getCurrentUrl()).endsWith("?namespace=vision");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void whyIsAskedOnceAndHoldsUpNothingAndItsTextStaysSelected() {
        var asked = new AtomicInteger();
        var answer = new CompletableFuture<Void>();
        dashboard.beforeExplaining(() -> {
            asked.incrementAndGet();
            answer.join();
        });
        open("vision+vcjob/train");
        expect("#why", "simulating");

        show(Duration.ofMinutes(20), CLUSTER.all().stream());
        expect("#job", "for 2");
        assertThat(browser.text("#why")).contains("simulating");

        answer.complete(null);
        expect("#why", "kubectl");
        browser.script("getSelection().selectAllChildren(document.querySelector('#why pre'))");
        show(Duration.ofMinutes(40), CLUSTER.all().stream());
        expect("#job", "for 4");
        assertThat(browser.script("return String(getSelection()).trim()")).isEqualTo(browser.text("#why pre"));
        assertThat(asked).hasValue(1);

        dashboard.beforeExplaining(() -> {
            throw new CommandException("no answer from the API server");
        });
        browser.find("#ask-why").click();
        expect("#why .notice.warning", "no answer from the API server");
    }

    @Test
    void aJobThatIsDeletedStaysAsItWasLastSeen() {
        open("speech+vcjob/urgent");
        expect("#pods", "urgent-worker-0");

        show(
                Duration.ofMinutes(1),
                CLUSTER.all().stream().filter(object -> !object.namespace().equals("speech")));
        expect("#job", "speech/vcjob/urgent", "This job has been deleted");
        assertThat(browser.text("#history")).contains("Run 1");
        assertThat(browser.all("#pods, #why")).isEmpty();

        browser.driver().navigate().refresh();
        expect("#job", "There is no such job");
    }

    @Test
    void aJobOrItsPodsThatAreHiddenAreNotCalledDeleted() {
        open("speech+vcjob/urgent");
        expect("#pods", "urgent-worker-0");

        dashboard.show(ServedDashboard.visible(CLUSTER, List.of("vcjobs"), List.of()));
        expect("#pods", "The pods of the namespace speech are hidden from you.");

        dashboard.show(ServedDashboard.visible(CLUSTER, List.of(), List.of()));
        expect("#job", "hidden from you");
        assertThat(browser.text("main")).doesNotContain("deleted", "Run 1");
    }

    @Test
    void anAddressThatNamesNoJobSaysSo() {
        open("%3Cimg+src%3Dx%3E");

        expect("#job", "\"<img src=x>\" does not name a job");
        assertThat(browser.all("img")).isEmpty();
    }

    @Test
    void ofTenThousandPodsTheFailedOneComesFirstAndTheRestByPages() throws IOException {
        StoredObject model = CLUSTER.find(Pod.class, "speech/urgent-worker-0").orElseThrow();
        var pods = IntStream.range(1, 10_000)
                .mapToObj(index -> {
                    ObjectNode copy = model.json().deepCopy();
                    copy.withObjectProperty("metadata")
                            .put("name", "urgent-worker-" + index)
                            .put("uid", "pod-" + index);
                    copy.putObject("status").put("phase", "Succeeded");
                    return copy;
                })
                .toList();
        pods.get(7776).set("status", Json.MAPPER.readTree("""
                {"phase": "Failed", "containerStatuses": [{"name": "main", "restartCount": 2,
                  "state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}]}"""));
        show(
                Duration.ZERO,
                Stream.concat(CLUSTER.all().stream(), pods.stream().map(pod -> new StoredObject(Pod.class, pod))));
        open("speech+vcjob/urgent");

        expect("#pods", "All 10000", "Succeeded 9998", "Page 1 of 200");
        assertThat(browser.texts("#pods tbody tr"))
                .hasSize(50)
                .first()
                .asString()
                .startsWith("urgent-worker-7777 OOMKilled a 137 2");

        browser.find("#pods a", "Last").click();
        expect("#pods tbody tr:last-child", "urgent-worker-9999");

        browser.find("#pods a", "OOMKilled").click();
        browser.eventually(() -> assertThat(browser.all("#pods tbody tr")).hasSize(1));
    }
}
