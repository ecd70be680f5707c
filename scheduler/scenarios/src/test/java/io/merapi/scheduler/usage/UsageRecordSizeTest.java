package io.merapi.scheduler.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.merapi.api.Json;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.scheduler.plan.UsageWrite;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The size of the UsageRecords after a day on which every user has run a pod with GPUs the whole time. */
class UsageRecordSizeTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    private static final Instant END = START.plus(Duration.ofDays(1));
    private static final int QUEUES = 1000;

    private final ResourceIndex resources = new ResourceIndex();
    private final UsageHistory history = new UsageHistory(resources, () -> START);

    private void run(int user, String name, long gpus) {
        Map<String, Long> request = Map.of(
                "cpu",
                16_000L,
                "memory",
                128L << 30,
                "pods",
                1L,
                "nvidia.com/gpu",
                gpus,
                "merapi.io/gpu",
                gpus * 1000,
                "gpu.merapi.io/kind-" + user % 4,
                gpus * 1000);
        history.changeRate(
                new UsageKey("team-queue-" + user % QUEUES, name), new UseRate(resources.toVector(request), 0), 1);
    }

    private List<UsageWrite.Save> saveAll() {
        List<UsageWrite.Save> saves = new ArrayList<>();
        for (int shard = 0; shard < UsageRecordName.SHARDS; shard++) {
            history.takeDueWrites(END).forEach(write -> saves.add((UsageWrite.Save) write));
        }
        assertThat(saves).hasSize(2 * UsageRecordName.SHARDS);
        assertThat(saves).allSatisfy(save -> assertThat(bytes(save)).isLessThan(256 * 1024));
        return saves.stream().filter(save -> save.name().day() != null).toList();
    }

    private static int bytes(UsageWrite.Save save) {
        // The API server stores whole numbers without a fraction.
        return Json.text(save.spec()).replaceAll("\\.0\\b", "").getBytes(UTF_8).length;
    }

    private static Map<UsageKey, Double> gpuSeconds(List<UsageWrite.Save> saves) {
        Map<UsageKey, Double> seconds = new HashMap<>();
        for (UsageWrite.Save save : saves) {
            RecordedUsage usage = RecordedUsage.of(save.spec());
            int column = usage.resources().indexOf("merapi.io/gpu");
            usage.rows().forEach((key, row) -> seconds.merge(key, row[column], Double::sum));
        }
        return seconds;
    }

    @Test
    void namesTenThousandUsersInAThousandQueuesInAboutOneMegabyteADay() {
        for (int user = 0; user < 10_000; user++) {
            run(user, "user-%05d@example.com".formatted(user), 2);
        }

        List<UsageWrite.Save> day = saveAll();

        assertThat(gpuSeconds(day)).hasSize(10_000).allSatisfy((key, seconds) -> {
            assertThat(key.isOthers()).isFalse();
            assertThat(seconds).isEqualTo(2.0 * 86_400);
        });
        assertThat(day.stream().mapToInt(UsageRecordSizeTest::bytes).sum()).isLessThan(1_000_000);
    }

    @Test
    void pastTheBoundKeepsEveryQueuesTotalAndTheNamesOfTheHeaviestUsers() {
        for (int user = 0; user < 30_000; user++) {
            run(user, "user-%05d-\"é\"@example.com".formatted(user), user < 29_000 ? 1 : 8);
        }
        run(0, "x".repeat(2_000_000), 1000);

        Map<UsageKey, Double> seconds = gpuSeconds(saveAll());

        Map<String, Double> byQueue = new HashMap<>();
        seconds.forEach((key, amount) -> byQueue.merge(key.queue(), amount, Double::sum));
        assertThat(byQueue)
                .hasSize(QUEUES)
                .allSatisfy((queue, amount) ->
                        assertThat(amount).isEqualTo((29 + 8 + (queue.equals("team-queue-0") ? 1000 : 0)) * 86_400.0));
        assertThat(seconds.keySet()).anyMatch(UsageKey::isOthers);
        assertThat(seconds.keySet())
                .filteredOn(key -> key.user().startsWith("user-29"))
                .hasSize(1000);
        assertThat(history.ofQueue("team-queue-1").at(ResourceIndex.ANY_GPU, END) / ResourceIndex.ONE_GPU)
                .isCloseTo(37 * 7 * 86_400 / Math.log(2) * (1 - Math.pow(2, -1 / 7.0)), withinPercentage(0.001));
    }

    @Test
    void exportsAtMostFiveHundredUsersAndEveryQueueToPrometheus() {
        for (int user = 0; user < 10_000; user++) {
            run(user, "user-" + user, 1);
        }

        List<UsageCounters.Counter> gpus = history.counters(_ -> true, END).stream()
                .filter(counter -> counter.resource().equals("merapi.io/gpu"))
                .toList();

        assertThat(gpus).hasSize(500 + QUEUES);
        assertThat(gpus.stream().mapToDouble(UsageCounters.Counter::seconds).sum())
                .isEqualTo(10_000 * 86_400.0);
    }
}
