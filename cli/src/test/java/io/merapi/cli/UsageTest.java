package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.redaction.ObjectRedactor;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** kubectl merapi usage, on a snapshot that was taken at noon on 2026-03-10. */
class UsageTest {
    private static final String HEADER = """
            {apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-03-10T12:00:00Z', schedulerNames: [volcano],
             schedulerConf: 'actions: allocate'}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: research, uid: r}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision, uid: v}, spec: {parent: research}}
            """;

    private static final String CLUSTER = HEADER
            + record("2026-03-10-0", "2026-03-10T11:58:00Z", """
                    {name: vision, users: {user-a: [7200, 14400, 3600, 3600], user-b: [3600]}, others: [1800]},
                    {name: speech, users: {user-a: [3600, 3600, 36000, 18000]}}""")
            + record("2026-03-03-5", "2026-03-04T00:00:00Z", "{name: vision, users: {user-b: [0, 0, 7200]}}")
            + record("2026-03-02-5", "2026-03-03T00:00:00Z", "{name: vision, users: {user-b: [0, 0, 360000]}}")
            + record("decayed-0", "2026-03-03T12:00:00Z", "{name: vision, users: {user-b: [0, 0, 14400]}}");

    private static String record(String name, String through, String queues) {
        return """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: UsageRecord, metadata: {name: %s, uid: %s}, spec: {through: '%s',
                 halfLife: 168h, resources: [cpu, memory, merapi.io/gpu, gpu.merapi.io/h100], queues: [%s]}}
                """.formatted(name, name, through, queues);
    }

    private static CliRun usage(String snapshot, String... flags) {
        return CliRun.of(
                "kubectl-merapi",
                snapshot.getBytes(UTF_8),
                Stream.concat(Stream.of("usage", "--snapshot", "-"), Stream.of(flags))
                        .toArray(String[]::new));
    }

    @Test
    void showsTheLastSevenDaysByQueue() {
        assertThat(usage(CLUSTER).out()).isEqualTo("""
                Usage from 2026-03-03 to 2026-03-10 (UTC): 7 whole days and today so far, recorded through 2026-03-10T11:58:00Z

                QUEUE    GPU-HOURS   CPU-HOURS   MEMORY-GIB-HOURS   DECAYED-GPU-HOURS   GPU/H100-HOURS
                speech   10.0        1.00        1.00               0                   5.00
                vision   3.00        3.50        4.00               2.00                1.00
                TOTAL    13.0        4.50        5.00               2.00                6.00
                """);
    }

    @Test
    void addsUpAUsersQueuesInJson() throws IOException {
        JsonNode report =
                usage(CLUSTER, "--by", "user", "--since", "30d", "-o", "json").json();

        assertThat(report.path("rows"))
                .map(row -> row.path("user").asText() + " "
                        + row.path("hours").path("merapi.io/gpu").asDouble())
                .containsExactly("user-b 102.0", "user-a 11.0", " 0.0");
        assertThat(report.at("/totalHours/cpu").asDouble()).isEqualTo(4.5);
    }

    @Test
    void printsCsvByDayForAQueueAndThoseBelowIt() {
        assertThat(usage(CLUSTER, "--by", "user,day", "--since", "2026-03-02", "--queue", "research", "-o", "csv")
                        .out())
                .isEqualTo("""
                        day,user,gpu-hours,cpu-hours,memory-gib-hours,gpu/h100-hours
                        2026-03-02,user-b,100,0,0,0
                        2026-03-03,user-b,2,0,0,0
                        2026-03-10,user-a,1,2,4,1
                        2026-03-10,user-b,0,1,0,0
                        2026-03-10,(others),0,0.5,0,0
                        """);
    }

    @Test
    void endsOnTheDayOfUntil() throws IOException {
        JsonNode report = usage(CLUSTER, "--since", "90d", "--until", "2026-03-02", "-o", "json")
                .json();

        assertThat(report.path("totalHours")).hasToString("{\"merapi.io/gpu\":100.0}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a@example.com         | a@example.com
            3d-team               | 3d-team
            =1+1                  | "'=1+1"
            +1                    | "'+1"
            -1                    | "'-1"
            @SUM(A1)              | "'@SUM(A1)"
            \\t=1                 | "' =1"
            \\uFF1D1              | "'＝1"
            108234567890123456789 | "'108234567890123456789"
            a,b\\";=1             | "a,b"";=1"
            a\\n=1\\e[0m          | "a =1 [0m"
            """)
    void keepsAUsersNameAsTextInCsv(String inYaml, String cell) {
        String snapshot = HEADER
                + record("2026-03-10-0", "2026-03-10T11:58:00Z", "{name: q, users: {\"" + inYaml + "\": [3600]}}");

        assertThat(usage(snapshot, "--by", "user", "-o", "csv").out().lines().skip(1))
                .containsExactly(cell + ",0,1,0,0,0");
    }

    @Test
    void warnsOfADamagedRecordAndCountsTheRest() throws IOException {
        CliRun run = usage(
                CLUSTER
                        + record("2026-03-09-1", "soon", "{name: vision, users: {user-a: [3600]}}")
                        + record("2026-03-09-2", "2026-03-10T00:00:00Z", "{name: vision, users: {a: [-1], b: [3600]}}")
                        + record("2026-03-09-3", "2026-03-10T00:00:00Z", "{name: vision, users: 7}"),
                "-o",
                "json");

        assertThat(run.json().at("/totalHours/cpu").asDouble()).isEqualTo(5.5);
        assertThat(run.err()).contains("2026-03-09-1 is damaged", "2026-03-09-2 is damaged", "2026-03-09-3 is damaged");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            7d | 1d | from 2026-03-03 to 2026-03-09 (UTC): 7 whole days,
            1d | 0d | from 2026-03-09 to 2026-03-10 (UTC): 1 whole day and today so far,
            2h | 0d | from 2026-03-10 to 2026-03-10 (UTC): today so far,
            """)
    void saysBesideCsvWhatItCovers(String since, String until, String heading) {
        assertThat(usage(CLUSTER, "--since", since, "--until", until, "-o", "csv")
                        .err())
                .contains(heading);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2026-03-02 | 0 | Usage from 2026-03-03
            2026-03-03 | 1 | --since 7d is too early: the snapshot has usage only since 2026-03-04
            2026-03-10 | 1 | it was taken without the right to list usagerecords
            """)
    void refusesDaysThatWereLeftOutOfTheSnapshot(LocalDate leftOutThrough, int code, String message) {
        ClusterSnapshot empty = new ClusterSnapshot(
                Instant.parse("2026-03-10T12:00:00Z"), ClusterSnapshot.SchedulerSettings.BUILT_IN, List.of());
        CliRun run =
                usage(SnapshotFormat.toObjects(empty, leftOutThrough).getFirst().toString(), "-o", "csv");

        assertThat(run.code()).isEqualTo(code);
        assertThat(run.err()).contains(message);
    }

    @Test
    void saysSoWhenNothingIsRecorded() {
        CliRun run = usage(HEADER);

        assertThat(run.code()).isZero();
        assertThat(run.err()).contains("No usage is recorded from 2026-03-03 to 2026-03-10");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --since=91d         | usage is kept for 90 days, which is since 2025-12-10
            --since=999999w     | usage is kept for 90 days
            --since=lately      | is neither a duration such as 7d
            --since=2026-02-30  | is neither a duration such as 7d
            --since=-48h        | would start on 2026-03-12, after its last day, 2026-03-10
            --until=2026-01-01  | Check --since and --until
            --by=team           | --by
            """)
    void refusesABadFlagAndNamesTheCause(String flag, String message) {
        CliRun run = usage(CLUSTER, flag);

        assertThat(run.code()).isNotZero();
        assertThat(run.err()).contains(message);
    }

    @Test
    void aSnapshotKeepsAUserWhoIsNamedLikeADriversParameter() throws IOException {
        var record = (ObjectNode) Json.MAPPER.readTree("{\"spec\": {\"queues\": [{\"users\": {\"data\": [1]}}]}}");

        assertThat(ObjectRedactor.redact(UsageRecord.class, record).text("/spec/queues/0/users/data/0"))
                .isEqualTo("1");
    }
}
