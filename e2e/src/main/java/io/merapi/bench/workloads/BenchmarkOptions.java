package io.merapi.bench.workloads;

import io.merapi.sandbox.config.ProjectPaths;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The options of one {@code ./dev bench}.
 *
 * @param out the folder for the results and the sandbox
 * @param volcano the folder with Volcano's programs, if it is to be compared
 * @param openb the folder with the trace for the packing workload, if that is to run
 * @param philly the folder with the trace for the fairness workload, if that is to run
 * @param limit the time that a system gets for one run
 */
public record BenchmarkOptions(
        ProjectPaths project,
        Path out,
        @Nullable Path volcano,
        @Nullable Path openb,
        @Nullable Path philly,
        WorkloadSizes sizes,
        int runs,
        Duration limit) {}
