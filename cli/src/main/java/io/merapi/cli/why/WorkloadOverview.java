package io.merapi.cli.why;

import io.merapi.api.WireValues;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.output.Terminal;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The state of a workload that consists of several jobs, or has none yet. The components are fields of the JSON output.
 *
 * @param workload as KIND/NAME
 * @param state the rest of a sentence about it, such as "is Running"
 * @param parts its jobs, or the steps of a JobFlow
 */
public record WorkloadOverview(String workload, String state, List<Part> parts) {
    private static final int MAX_LISTED = 20;

    /**
     * One job or step.
     *
     * @param name a step's name, or KIND/NAME of the object that owns the job's pods
     * @param job KIND/NAME of the vcjob or PodGroup, or empty if there is none
     * @param reason why it waits or has ended
     */
    public record Part(String name, String job, String status, String reason) {
        static Part of(String name, JobSummary job) {
            return new Part(name, job.kindAndName(), job.phase(), job.reason());
        }
    }

    /** Empty if the explanation of one job says it all. */
    static Optional<WorkloadOverview> of(NamedWorkload named) {
        List<JobSummary> jobs =
                named.jobs().stream().map(WorkloadParts::summaryOf).toList();
        if (jobs.isEmpty() && !named.ref().is("", "Pod")) {
            return Optional.of(new WorkloadOverview(named.ref().toString(), "has pods, but no PodGroup", List.of()));
        }
        boolean ownsVcjob = jobs.stream().anyMatch(job -> !job.owner().isEmpty())
                && !List.of("Job", "PodGroup", "Pod").contains(named.ref().kind());
        return jobs.size() < 2 && !ownsVcjob
                ? Optional.empty()
                : Optional.of(new WorkloadOverview(
                        named.ref().toString(),
                        "has " + jobs.size() + (jobs.size() == 1 ? " job" : " jobs"),
                        jobs.stream()
                                .map(job -> Part.of(WireValues.textOr(job.part(), job.kindAndName()), job))
                                .toList()));
    }

    void show(Terminal terminal) {
        terminal.line(Terminal.TextStyle.BOLD, workload + " " + state, "");
        if (parts.isEmpty()) {
            return;
        }
        // In a long list, the parts that have completed are the ones to leave out.
        List<Part> kept = parts.stream()
                .sorted(Comparator.comparing(part -> part.status().equals("Completed")))
                .limit(MAX_LISTED)
                .toList();
        terminal.table(
                "  ",
                "PART STATUS REASON",
                parts.stream()
                        .filter(kept::contains)
                        .map(part -> List.of(part.name(), part.status(), WireValues.textOr(part.reason(), "-")))
                        .toList());
        if (parts.size() > MAX_LISTED) {
            terminal.line("  and " + (parts.size() - MAX_LISTED) + " more, which -o json lists");
        }
    }
}
