package io.merapi.bench.results;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.merapi.api.usage.UsageRecordName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * A measured value with the limit that Merapi {@code must} meet, and the lower one that is its {@code aim}. Lower is
 * better. Workloads that were not run have no target.
 */
public record PerformanceTarget(
        @JsonProperty("what") String description,
        String build,
        @JsonProperty("figure") double measured,
        double must,
        double aim) {
    private static final String[] SCHEDULER_AND_CONTROLLER = {"scheduler", "controller"};

    @JsonProperty
    public String verdict() {
        if (Double.isInfinite(measured)) {
            return "MISSED: gave up";
        }
        return measured <= aim ? "met" : measured <= must ? "met, short of the aim" : "MISSED";
    }

    static List<PerformanceTarget> of(BenchmarkReport report) {
        var targets = new ArrayList<PerformanceTarget>();
        for (MeasuredSystem merapi : List.of(MeasuredSystem.MERAPI_JVM, MeasuredSystem.MERAPI_NATIVE)) {
            new WorkloadTargets(report, merapi, targets).addAll();
        }
        report.starts().stream()
                .filter(start -> start.build() == MeasuredSystem.MERAPI_NATIVE)
                .forEach(start -> {
                    targets.add(new PerformanceTarget(
                            "start: seconds until " + start.service() + " is ready",
                            start.build().toString(),
                            start.seconds(),
                            1,
                            1));
                    targets.add(new PerformanceTarget(
                            "start: MiB of an idle " + start.service(),
                            start.build().toString(),
                            start.residentMib(),
                            100,
                            100));
                });
        CoreResult core = report.core();
        if (core != null) {
            double floorPerPod =
                    report.metric(Workload.BURST, MeasuredSystem.FLOOR, WorkloadResult::seconds) / report.pods();
            double perPod = core.large().time().seconds() / core.large().pods();
            double oneMoreJobRatio = core.oneMoreJob().lastEntry().getValue().seconds()
                    / core.oneMoreJob().firstEntry().getValue().seconds();
            targets.add(new PerformanceTarget(
                    "time per pod, in % of the floor's", "core", 100 * perPod / floorPerPod, 1, 1));
            targets.add(new PerformanceTarget(
                    "time, for ten times the size",
                    "core",
                    core.large().time().seconds() / core.small().time().seconds(),
                    15,
                    15));
            targets.add(new PerformanceTarget(
                    "memory, for ten times the size",
                    "core",
                    core.large().retainedMib() / core.small().retainedMib(),
                    11,
                    11));
            targets.add(
                    new PerformanceTarget("one more job, among 100 times the pods", "core", oneMoreJobRatio, 1.5, 1.5));
            targets.add(new PerformanceTarget(
                    "reclaim, for ten times the nodes",
                    "core",
                    core.reclaim().lastEntry().getValue().seconds()
                            / core.reclaim().firstEntry().getValue().seconds(),
                    15,
                    15));
        }
        targets.addAll(ofTraces(report.traces().stream()
                .filter(trace -> trace.mode() == TraceResult.SchedulerMode.BACKFILL)
                .toList()));
        report.packing().stream()
                .filter(packing -> packing.list().equals("default"))
                .forEach(packing -> targets.add(new PerformanceTarget(
                        "packing: % of the GPUs unallocated at full demand",
                        "core", 100 - packing.merapi().atFullDemand(), 5, 4)));
        if (report.fairness() != null) {
            targets.addAll(report.fairness().targets());
        }
        targets.removeIf(target -> Double.isNaN(target.measured()));
        return targets;
    }

    /**
     * Expects three traces in this order: saturating load, sustainable load, and the sustainable trace played twice.
     */
    private static List<PerformanceTarget> ofTraces(List<TraceResult> traces) {
        if (traces.isEmpty()) {
            return List.of();
        }
        return List.of(
                new PerformanceTarget(
                        "trace: % idle under saturation",
                        "core", 100 - 100 * traces.getFirst().utilisation(), 10, 10),
                new PerformanceTarget(
                        "trace: the largest gangs' wait / its bound, at worst",
                        "core",
                        traces.stream()
                                .mapToDouble(TraceResult::worstWaitToBoundRatio)
                                .max()
                                .orElseThrow(),
                        1,
                        1),
                new PerformanceTarget(
                        "trace: their worst wait, for twice the trace",
                        "core",
                        traces.get(2).worstWaitOfLargestGangs() / traces.get(1).worstWaitOfLargestGangs(),
                        1,
                        1));
    }

    private record WorkloadTargets(BenchmarkReport report, MeasuredSystem merapi, List<PerformanceTarget> targets) {
        void addAll() {
            for (Workload workload : List.of(Workload.BURST, Workload.BIG)) {
                addTimeRatio(workload, MeasuredSystem.FLOOR, 1.5, 1.15);
                addTimeRatio(workload, MeasuredSystem.KUBE_SCHEDULER, 1, 1);
            }
            addTimeRatio(Workload.STUCK, MeasuredSystem.FLOOR, 1.5, 1.15);
            add(
                    Workload.STUCK,
                    "slowest small job / idle latency",
                    result -> ratioToIdleLatency(result, result.slowestSmallJob()),
                    20,
                    3);
            addTimeRatio(Workload.LATENCY, MeasuredSystem.VOLCANO_TUNED, 0.5, 0.5);
            addTimeRatio(Workload.LATENCY, MeasuredSystem.FLOOR, Double.POSITIVE_INFINITY, 1.5);
            addTimeRatio(Workload.MANY, MeasuredSystem.VOLCANO_TUNED, 1 / 3.0, 0.2);
            add(Workload.BACKLOG, "time / idle latency", result -> ratioToIdleLatency(result, result.seconds()), 2, 2);
            addCostRatio("CPU", RunCost.ProcessCost::cpuSeconds, 0.5, 0.25);
            if (merapi == MeasuredSystem.MERAPI_NATIVE) {
                addCostRatio("peak memory", RunCost.ProcessCost::peakMib, 0.5, 0.5);
            }
            add(Workload.BURST, "writes per pod, events aside", report::writesPerPod, 2.4, 2.25);
            addIdleTarget(
                    "writes but leases and usage records", cost -> RunCost.countNonPeriodicWrites(cost.writes()), 0);
            // The measurement is shorter than a minute, in which each shard may write its day and its decayed figures.
            addIdleTarget("writes of usage records", RunCost::usageRecordWrites, 2 * UsageRecordName.SHARDS);
            addIdleTarget("% of a core", report::idleCpuPercent, 1);
        }

        private static double ratioToIdleLatency(WorkloadResult result, double seconds) {
            return seconds / requireNonNullElse(result.idleLatency(), Double.NaN);
        }

        private void addTimeRatio(Workload workload, MeasuredSystem peer, double must, double aim) {
            add(
                    workload,
                    "time / " + peer,
                    result -> result.seconds() / report.metric(workload, peer, WorkloadResult::seconds),
                    must,
                    aim);
        }

        private void addCostRatio(String name, ToDoubleFunction<RunCost.ProcessCost> part, double must, double aim) {
            ToDoubleFunction<WorkloadResult> cost =
                    result -> result.median(run -> run.cost().sum(part, SCHEDULER_AND_CONTROLLER));
            double peers = report.metric(Workload.BURST, MeasuredSystem.VOLCANO_TUNED, cost);
            add(
                    Workload.BURST,
                    name + " of scheduler and controller / " + MeasuredSystem.VOLCANO_TUNED,
                    result -> cost.applyAsDouble(result) / peers,
                    must,
                    aim);
        }

        private void addIdleTarget(String name, ToDoubleFunction<RunCost> metric, double max) {
            add(
                    Workload.BACKLOG,
                    "at rest, " + name,
                    result -> result.idle() == null ? Double.NaN : metric.applyAsDouble(result.idle()),
                    max,
                    max);
        }

        private void add(
                Workload workload,
                String description,
                ToDoubleFunction<WorkloadResult> metric,
                double must,
                double aim) {
            double measured = report.metric(
                    workload,
                    merapi,
                    result -> result.unfinished() == null ? metric.applyAsDouble(result) : Double.POSITIVE_INFINITY);
            targets.add(new PerformanceTarget(workload + ": " + description, merapi.toString(), measured, must, aim));
        }
    }
}
