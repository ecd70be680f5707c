package io.merapi.bench.results;

import java.time.Duration;
import java.util.List;
import java.util.SortedMap;
import java.util.function.ToDoubleFunction;

/** The results of the fairness benchmark. Errors and utilisations are fractions, so 0.05 is 5%. */
public record FairnessResult(
        List<Comparison<Shares>> steadyDemand, Comparison<LightUser> lightUser, List<Comparison<Replay>> replays) {
    List<PerformanceTarget> targets() {
        return List.of(
                target("% off its weight, for the worst tenant", 100 * worst(steadyDemand, Shares::worstError), 5),
                target(
                        "jobs that start before a light user's",
                        (double) lightUser.with().mostJobsAhead(),
                        0),
                target("% idle on the saturated days", 100 * worst(replays, replay -> 1 - replay.utilisation()), 5),
                target("% between the usage record and the pods", 100 * worst(replays, Replay::worstUsageError), 1));
    }

    private static PerformanceTarget target(String description, double measured, double must) {
        return new PerformanceTarget("fairness: " + description, "in memory", measured, must, must);
    }

    private static <T> double worst(List<Comparison<T>> cases, ToDoubleFunction<T> figure) {
        return cases.stream().map(Comparison::with).mapToDouble(figure).max().orElseThrow();
    }

    /** One case, run with the built-in configuration, and with the same but for the plugin fairshare. */
    public record Comparison<T>(String name, T with, T without) {}

    /** A tenant's error is how far its GPU-hours are from those due to its weight, divided by those that are due. */
    public record Shares(double worstError, double utilisation) {}

    /** A job of the heavy user is ahead if it starts while a job of the light user waits. */
    public record LightUser(int heavyJobs, long mostJobsAhead, Waits waits) {}

    /**
     * One replay of the whole trace.
     *
     * @param utilisation on the saturated days of the trace
     * @param worstUsageError how far the usage record is from the pods' own GPU-hours, for the worst tenant
     * @param kills how often the scheduler was killed
     */
    public record Replay(double utilisation, SortedMap<String, Waits> waits, double worstUsageError, int kills) {}

    public record Waits(double meanMinutes, double worstMinutes) {
        public static Waits of(List<Duration> waits) {
            var seconds = waits.stream().mapToDouble(Duration::toSeconds).summaryStatistics();
            return new Waits(seconds.getAverage() / 60, seconds.getMax() / 60);
        }
    }
}
