package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * All of one invocation, so that every ratio comes from one machine at one time.
 *
 * @param setting the machine, the versions and the sizes
 * @param pods in a run of burst, big, stuck or many
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record BenchmarkReport(
        Map<String, String> setting,
        int pods,
        double idleSeconds,
        List<WorkloadResult> results,
        @Nullable CoreResult core,
        List<TraceResult> traces,
        List<StartupResult> starts) {
    /** NaN if that was not run. */
    double metric(Workload workload, MeasuredSystem measuredSystem, ToDoubleFunction<WorkloadResult> figure) {
        return results.stream()
                .filter(result -> result.workload() == workload && result.contender() == measuredSystem)
                .mapToDouble(figure)
                .findFirst()
                .orElse(Double.NaN);
    }

    double ratioToFloor(WorkloadResult result) {
        return result.seconds() / metric(result.workload(), MeasuredSystem.FLOOR, WorkloadResult::seconds);
    }

    double writesPerPod(WorkloadResult result) {
        return result.median(run -> RunCost.countWrites(run.cost().writes(), RunCost.LEASES, RunCost.EVENTS)) / pods;
    }

    /** All the services together, in percent of a core. */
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
