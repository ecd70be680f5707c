package io.merapi.bench.core;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.results.CoreResult;
import io.merapi.bench.results.CoreResult.Timing;
import io.merapi.sandbox.host.SandboxException;
import java.nio.file.Path;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.util.Statistics;

/** Runs each of the {@link CoreBenchmarks} at two sizes, each in its own JVM. */
public final class JmhRunner {
    private static final int ITERATION_MILLIS = 1000;

    private final Path logs;
    private final int shrink;

    public JmhRunner(Path logs, int shrink) {
        this.logs = logs;
        this.shrink = shrink;
    }

    public CoreResult run() {
        int pods = 100_000 / shrink;
        return new CoreResult(
                placement(pods / 10),
                placement(pods),
                timings("oneMoreJob", Math.max(200, pods / 100), pods),
                timings("turnover", pods / 100, pods / 10),
                timings("reclaim", Math.max(100, pods / 200), Math.max(200, pods / 20)));
    }

    private CoreResult.PlacementResult placement(int pods) {
        return new CoreResult.PlacementResult(
                pods, pods / CoreBenchmarks.PODS_PER_NODE, timing("place", pods), retainedMib(pods));
    }

    private SortedMap<Integer, Timing> timings(String benchmark, int small, int large) {
        return new TreeMap<>(Map.of(small, timing(benchmark, small), large, timing(benchmark, large)));
    }

    private Timing timing(String benchmark, int size) {
        Statistics iterations = run(benchmark, size).getPrimaryResult().getStatistics();
        return new Timing(iterations.getPercentile(50), iterations.getMin(), iterations.getMax());
    }

    private double retainedMib(int pods) {
        return requireNonNull(run("retain", pods).getSecondaryResults().get("retainedBytes"))
                        .getScore()
                / (1 << 20);
    }

    private RunResult run(String benchmark, int size) {
        Path log = logs.resolve("jmh-" + benchmark + "-" + size + ".log");
        ChainedOptionsBuilder options = new OptionsBuilder()
                .include(Pattern.quote(CoreBenchmarks.class.getName() + "." + benchmark) + "$")
                .param("size", Integer.toString(size))
                .warmupTime(TimeValue.milliseconds(ITERATION_MILLIS / shrink))
                .measurementTime(TimeValue.milliseconds(ITERATION_MILLIS / shrink))
                .shouldFailOnError(true)
                .output(log.toString());
        try {
            return new Runner(options.build()).runSingle();
        } catch (RunnerException e) {
            throw new SandboxException(
                    "the benchmark " + benchmark + " failed (" + e.getMessage() + "); see " + log, e);
        }
    }
}
