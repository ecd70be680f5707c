package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.nodes.NodeReservationSummary;
import io.merapi.cli.nodes.NodeTables;
import io.merapi.cli.output.Terminal;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import org.junit.jupiter.api.Test;

/** What why, simulate and nodes make of NodeReservations. The snapshots are taken just after 2026 begins. */
class NodeReservationsTest {
    private static final String WINDOW = window("start: '2026-01-01T10:00:00Z', duration: 2h");

    private static String window(String fields) {
        return """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: NodeReservation, metadata: {name: firmware},
                  spec: {nodeSelector: {matchLabels: {kubernetes.io/hostname: one}}, %s}}
                """.formatted(fields);
    }

    @Test
    void whyGivesTheLongestEstimateThatWouldStartTheJob() {
        CliRun why = GpuSnapshots.run(
                node("one", 4) + WINDOW + job("train", 2, "", "runningEstimate: 20h,"),
                "why",
                "train",
                "--snapshot=-",
                "--search-for=5m");

        assertThat(why.out())
                .contains(
                        "vcjob/train is waiting: NodeReserved",
                        "NodeReservation \"firmware\" (maintenance, from 2026-01-01T10:00:00Z to 2026-01-01T12:00:00Z)",
                        "Estimated start: 2026-01-01T12:00:00Z",
                        "starts with a runningEstimate of 9h54m, if it can end before NodeReservation firmware");
    }

    @Test
    void simulateRunsOnUntilTheWindowHasEnded() {
        CliRun run = GpuSnapshots.run(
                node("one", 4) + WINDOW + job("train", 2, "", "runningEstimate: 20h,"), "simulate", "-f", "-");

        assertThat(run.out())
                .containsPattern("vcjob/train +default +\\+11h +12h")
                .doesNotContain("Still waiting");
    }

    @Test
    void simulateShowsWhomAWindowWouldEvict() {
        CliRun run = GpuSnapshots.run(
                node("one", 4)
                        + window("start: '2026-01-05T00:00:00Z', duration: 2h, evictRunning: true")
                        + job("endless", 2, "", ""),
                "simulate",
                "-f",
                "-");

        assertThat(run.out()).containsPattern("vcjob/endless .* evicted for NodeReservation \"firmware\"");
    }

    @Test
    void simulateRefusesAMalformedOne() {
        assertThat(simulate(window("start: tomorrow, duration: 2h")).err()).contains("spec.start: must be a time");
        assertThat(simulate(window("start: '2026-01-01T10:00:00Z', duration: 2h, queue: [a]"))
                        .err())
                .contains("spec.queue: unknown field");
    }

    @Test
    void nodesListsThem() {
        var out = new StringWriter();
        var terminal = new Terminal(
                InputStream.nullInputStream(), new PrintWriter(out), new PrintWriter(Writer.nullWriter()), false);

        new NodeTables(terminal, false)
                .printReservations(NodeReservationSummary.allIn(GpuSnapshots.after(node("one", 4) + WINDOW)));

        assertThat(out.toString())
                .containsPattern("firmware +Draining +2026-01-01T10:00:00Z +2026-01-01T12:00:00Z +maintenance +one");
    }
}
