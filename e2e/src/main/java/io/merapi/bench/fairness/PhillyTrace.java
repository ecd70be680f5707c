package io.merapi.bench.fairness;

import io.merapi.bench.csv.CsvFile;
import io.merapi.sandbox.host.SandboxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/** The jobs of the resampled Philly trace that ask for GPUs, in the order of their submission. */
public record PhillyTrace(List<TraceJob> jobs) {
    private static final String FILE = "trace_job_Philly_SLO.csv";

    /** @param submitted the time since the trace began */
    record TraceJob(String tenant, int gpus, Duration submitted, Duration runTime) {}

    /** The file does not state its unit of time. Minutes make it two weeks long. */
    public static PhillyTrace read(Path folder) {
        Path file = folder.resolve(FILE);
        List<TraceJob> jobs = CsvFile.read(
                        file,
                        row -> new TraceJob(
                                row.text("user"),
                                row.count("num_gpu"),
                                Duration.ofMinutes(row.count("submit_time")),
                                Duration.ofMinutes(row.count("duration"))))
                .stream()
                .filter(job -> job.gpus() > 0 && job.runTime().isPositive())
                .sorted(Comparator.comparing(TraceJob::submitted))
                .toList();
        if (jobs.isEmpty()) {
            throw new SandboxException(file + " has no job that runs on a GPU");
        }
        return new PhillyTrace(jobs);
    }

    List<String> tenants() {
        return jobs.stream().map(TraceJob::tenant).distinct().sorted().toList();
    }

    /** Throws if no job is left, since a tenant without jobs would make a result meaningless. */
    PhillyTrace where(Predicate<TraceJob> condition) {
        List<TraceJob> kept = jobs.stream().filter(condition).toList();
        if (kept.isEmpty()) {
            throw new SandboxException(FILE + " lacks jobs of a size or length that the benchmark needs");
        }
        return new PhillyTrace(kept);
    }
}
