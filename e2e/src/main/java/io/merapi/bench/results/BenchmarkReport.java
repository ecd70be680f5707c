package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * All results of one {@code ./dev bench}. Ratios are only computed within a report, so that both sides come from the
 * same machine and hour.
 *
 * @param environment the machine, the versions and the sizes
 * @param pods the number of pods in one run of the burst, big, stuck or many workload
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record BenchmarkReport(
        @JsonProperty("setting") Map<String, String> environment,
        int pods,
        double idleSeconds,
        List<WorkloadResult> results,
        @Nullable CoreResult core,
        List<TraceResult> traces,
        List<PackingResult> packing,
        @Nullable FairnessResult fairness,
        List<StartupResult> starts) {
    /** Returns NaN if this workload was not run on this system. */
    double metric(Workload workload, MeasuredSystem system, ToDoubleFunction<WorkloadResult> metric) {
        return results.stream()
                .filter(result -> result.workload() == workload && result.system() == system)
                .mapToDouble(metric)
                .findFirst()
                .orElse(Double.NaN);
    }

    double ratioToFloor(WorkloadResult result) {
        return result.seconds() / metric(result.workload(), MeasuredSystem.FLOOR, WorkloadResult::seconds);
    }

    double writesPerPod(WorkloadResult result) {
        return result.median(run -> RunCost.countWrites(run.cost().writes(), RunCost.LEASES, RunCost.EVENTS)) / pods;
    }

    /** The CPU use of all three services together while idle, in percent of one core. */
    double idleCpuPercent(RunCost idle) {
        return 100 * idle.sum(RunCost.ProcessCost::cpuSeconds, "admission", "controller", "scheduler") / idleSeconds;
    }

    public String toJson() {
        ObjectNode json = Json.MAPPER.valueToTree(this);
        for (int index = 0; index < results.size(); index++) {
            WorkloadResult result = results.get(index);
            if (!result.runs().isEmpty()) {
                ObjectNode entry = json.withObject("/results/" + index).put("medianSeconds", result.seconds());
                if (!Double.isNaN(ratioToFloor(result))) {
                    entry.put("overFloor", ratioToFloor(result));
                }
            }
        }
        json.set("targets", Json.MAPPER.valueToTree(PerformanceTarget.of(this)));
        return json.toPrettyString() + "\n";
    }
}
