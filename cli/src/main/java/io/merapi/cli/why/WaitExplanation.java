package io.merapi.cli.why;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.merapi.cli.objects.HistorySummary;
import io.merapi.cli.queues.FairShareStanding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to "why is it waiting?", or to "why did it end?". The components are the fields of the JSON output.
 *
 * @param subject the kind and name of the object that was asked about
 * @param workload the same for people, which differs for an automatic PodGroup
 * @param place its position among the {@code inLine} jobs that wait in its queue, or 0 if it is not queued
 * @param resource the scarce resource, in which the amounts of the holders are given
 * @param limit the limit that the holders count against, if it waits for one on its user or on running jobs
 * @param lacksEstimates whether its start is not known because jobs in its way do not say how long they run
 * @param fairShare the standing of its queue and its user by past use, if that is known and matters
 * @param notes what could not be seen or tried
 * @param time when the cluster was read
 */
public record WaitExplanation(
        String namespace,
        String subject,
        String workload,
        String queue,
        String phase,
        boolean waiting,
        String reason,
        String message,
        int place,
        int inLine,
        List<String> ahead,
        String resource,
        @Nullable Limit limit,
        List<ResourceHolder> holders,
        String expectedStart,
        boolean lacksEstimates,
        @Nullable FairShareStanding fairShare,
        List<Suggestion> suggestions,
        List<String> notes,
        String time,
        @JsonUnwrapped HistorySummary history) {
    /** {@code owner} names a user or a queue. Unless the limit is {@code onJobs}, it is on the scarce resource. */
    public record Limit(String owner, boolean onJobs) {}

    /**
     * A job or pod that uses the scarce resource, or for which the scheduler holds some.
     *
     * @param workload the name for people, which differs from {@code name} for an automatic PodGroup
     * @param gpuMemory what it has booked on shared cards, or empty
     * @param kept whether all of its amount is only reserved or held, and not used by running pods
     * @param hold why some or all of its amount is held without being used, or empty
     * @param holdEnd when that hold expires unless the job makes progress, or empty
     */
    public record ResourceHolder(
            String namespace,
            String name,
            String workload,
            String queue,
            String amount,
            String gpuMemory,
            boolean kept,
            String expectedEnd,
            String hold,
            String holdEnd) {}

    /**
     * A change that started the job in a simulation. {@code commands} make the change, and are empty if no command can.
     */
    public record Suggestion(String change, List<String> evicts, List<String> commands) {}
}
