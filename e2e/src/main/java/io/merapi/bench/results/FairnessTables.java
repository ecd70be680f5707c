package io.merapi.bench.results;

import static io.merapi.bench.results.MarkdownTables.table;
import static java.util.Objects.requireNonNull;

import io.merapi.bench.results.FairnessResult.Comparison;
import io.merapi.bench.results.FairnessResult.Replay;
import io.merapi.bench.results.FairnessResult.Waits;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Renders the results of the fairness benchmark. Each cell has the figure with fairshare, and in brackets the one without. */
final class FairnessTables {
    private FairnessTables() {}

    static String of(FairnessResult result) {
        List<Comparison<Replay>> replays = result.replays();
        var light = result.lightUser();
        return table(
                        "Fairness: a week of steady demand, with (and without) fairshare",
                        List.of("Tenants", "The worst is off its weight by", "GPUs in use"),
                        result.steadyDemand().stream()
                                .map(run -> List.of(
                                        run.name(),
                                        cell(run, shares -> percent(shares.worstError())),
                                        cell(run, shares -> percent(shares.utilisation())))))
                + table(
                        "Fairness: a light user",
                        List.of("The heavy user's jobs", "The most that start first", "Minutes waited, mean / worst"),
                        Stream.of(List.of(
                                Integer.toString(light.with().heavyJobs()),
                                cell(light, run -> Long.toString(run.mostJobsAhead())),
                                cell(light, run -> minutes(run.waits())))))
                + table(
                        "Fairness: the whole trace",
                        List.of("Case", "GPUs in use on the saturated days", "Usage is off by", "Scheduler kills"),
                        replays.stream()
                                .map(run -> List.of(
                                        run.name(),
                                        cell(run, replay -> percent(replay.utilisation())),
                                        cell(run, replay -> percent(replay.worstUsageError())),
                                        cell(run, replay -> Integer.toString(replay.kills())))))
                + table(
                        "Fairness: minutes waited in the whole trace, mean / worst",
                        row("Tenant", replays, Comparison::name),
                        replays.getFirst().with().waits().keySet().stream()
                                .map(tenant -> row(tenant, replays, run -> waitsOf(tenant, run))));
    }

    private static String waitsOf(String tenant, Comparison<Replay> run) {
        return cell(run, replay -> minutes(requireNonNull(replay.waits().get(tenant))));
    }

    private static List<String> row(
            String first, List<Comparison<Replay>> replays, Function<Comparison<Replay>, String> cell) {
        return Stream.concat(Stream.of(first), replays.stream().map(cell)).toList();
    }

    private static <T> String cell(Comparison<T> run, Function<T, String> figure) {
        return figure.apply(run.with()) + " (" + figure.apply(run.without()) + ")";
    }

    private static String percent(double fraction) {
        return String.format(Locale.ROOT, "%.2f%%", 100 * fraction);
    }

    private static String minutes(Waits waits) {
        return Math.round(waits.meanMinutes()) + " / " + Math.round(waits.worstMinutes());
    }
}
