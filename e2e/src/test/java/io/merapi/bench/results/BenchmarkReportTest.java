package io.merapi.bench.results;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.io.ByteArrayInputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;

/** The targets, tables, JSON and chart of a benchmark report. */
class BenchmarkReportTest {
    private final BenchmarkReport report = new BenchmarkReport(
            Map.of("machine", "a | b"),
            100,
            30,
            List.of(
                    burstResult(MeasuredSystem.FLOOR, 0, 9, 10, 14),
                    burstResult(MeasuredSystem.KUBE_SCHEDULER, 9, 12),
                    burstResult(MeasuredSystem.MERAPI_JVM, 1, 13, 15),
                    burstResult(MeasuredSystem.VOLCANO_TUNED, 10, 30),
                    new WorkloadResult(
                            Workload.BURST, MeasuredSystem.VOLCANO_STOCK, null, List.of(), null, null, "<7 & more")),
            null,
            List.of(),
            List.of(),
            null,
            List.of());

    @Test
    void targetsCompareMediansAndLeaveOutWhatWasNotRun() {
        assertThat(PerformanceTarget.of(report))
                .extracting(PerformanceTarget::description, PerformanceTarget::measured, PerformanceTarget::verdict)
                .containsExactly(
                        tuple("burst: time / floor", 1.4, "met, short of the aim"),
                        tuple("burst: time / kube-scheduler", 14 / 12.0, "MISSED"),
                        tuple("burst: CPU of scheduler and controller / volcano-tuned", 0.1, "met"),
                        tuple("burst: writes per pod, events aside", 2.3, "met, short of the aim"));
    }

    @Test
    void aMerapiThatGaveUpMissesItsTargetsWhateverItsOtherRunsTook() {
        var gaveUp = new WorkloadResult(
                Workload.BURST,
                MeasuredSystem.MERAPI_JVM,
                null,
                burstResult(MeasuredSystem.MERAPI_JVM, 1, 1).runs(),
                null,
                null,
                "late");
        assertThat(PerformanceTarget.of(new BenchmarkReport(
                        Map.of(),
                        100,
                        30,
                        List.of(burstResult(MeasuredSystem.FLOOR, 0, 10), gaveUp),
                        null,
                        List.of(),
                        List.of(),
                        null,
                        List.of())))
                .isNotEmpty()
                .allMatch(performanceTarget -> performanceTarget.verdict().equals("MISSED: gave up"));
    }

    @Test
    void usageRecordsAreCountedApartFromTheOtherWritesAtRest() {
        var idle = new RunCost(
                Map.of(), Map.of("leases PUT", 30L, "usagerecords POST", 2L, "usagerecords PATCH", 4L), true);
        var runs = burstResult(MeasuredSystem.MERAPI_JVM, 1, 1).runs();
        var backlog = new WorkloadResult(Workload.BACKLOG, MeasuredSystem.MERAPI_JVM, null, runs, null, idle, null);

        assertThat(PerformanceTarget.of(new BenchmarkReport(
                        Map.of(), 100, 30, List.of(backlog), null, List.of(), List.of(), null, List.of())))
                .extracting(PerformanceTarget::description, PerformanceTarget::measured, PerformanceTarget::verdict)
                .contains(
                        tuple("backlog: at rest, writes but leases and usage records", 0.0, "met"),
                        tuple("backlog: at rest, writes of usage records", 6.0, "met"));
    }

    @Test
    void theTablesGiveTheSpreadAndSayWhoGaveUp() {
        assertThat(MarkdownTables.of(report).replaceAll(" +", " "))
                .contains("| burst | floor | 10 s | 9 s to 14 s | 3 | 1 |", "gave up: <7 & more", "a \\| b");
    }

    @Test
    void theJsonKeepsItsKeysAndTheirOrder() throws Exception {
        JsonNode json = Json.MAPPER.readTree(report.toJson());
        var timing = new CoreResult.Timing(2, 1, 3);
        var trace = new TraceResult(TraceResult.SchedulerMode.BACKFILL, 1, 1, 1, new TreeMap<>(), 1);

        assertThat(keys(json)).isEqualTo("setting pods idleSeconds results traces packing starts targets");
        assertThat(keys(json.at("/results/0"))).isEqualTo("workload contender runs medianSeconds overFloor");
        assertThat(keys(json.at("/targets/0"))).isEqualTo("what build figure must aim verdict");
        assertThat(keys(Json.MAPPER.valueToTree(timing))).isEqualTo("seconds least most");
        assertThat(keys(Json.MAPPER.valueToTree(trace))).isEqualTo("mode load jobs utilisation waits overBound");
    }

    private static String keys(JsonNode object) {
        return object.propertyStream().map(Map.Entry::getKey).collect(Collectors.joining(" "));
    }

    @Test
    void theJsonAndTheChartParse() throws Exception {
        assertThat(Json.MAPPER
                        .readTree(report.toJson())
                        .at("/results/2/overFloor")
                        .asDouble())
                .isEqualTo(1.4);
        assertThat(DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(new ByteArrayInputStream(SvgChart.of(report).getBytes(UTF_8)))
                        .getDocumentElement()
                        .getTextContent())
                .contains("14 s (1.4 ×)", "gave up: <7 & more");
    }

    private static WorkloadResult burstResult(MeasuredSystem measuredSystem, double cpu, double... seconds) {
        var runCost = new RunCost(
                Map.of("scheduler", new RunCost.ProcessCost(0, cpu, 50)),
                Map.of("pods POST", 230L, "events POST", 100L, "leases PUT", 3L),
                true);
        return new WorkloadResult(
                Workload.BURST,
                measuredSystem,
                null,
                Arrays.stream(seconds)
                        .mapToObj(each -> new MeasuredRun(each, List.of(), runCost))
                        .toList(),
                null,
                null,
                null);
    }
}
