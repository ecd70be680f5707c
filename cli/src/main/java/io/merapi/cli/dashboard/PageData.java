package io.merapi.cli.dashboard;

import io.merapi.api.WireValues;
import io.merapi.cli.jobs.JobDevices;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.queues.QueueSummary;
import java.util.List;
import java.util.Map;

/**
 * The JSON that the page renders.
 *
 * @param now the API server's time
 * @param shares whether the user can see enough of the cluster for deserved shares to be computed
 * @param jobDevices the GPUs and devices of each job that has any, in words, by {@link JobSummary#id}
 */
public record PageData(
        String server,
        String now,
        Visibility visible,
        List<QueueSummary> queues,
        boolean shares,
        ClusterCapacity capacity,
        Reservations reservations,
        List<JobSummary> jobs,
        Map<String, String> jobDevices,
        List<String> notes) {

    static PageData of(ClusterView view) {
        boolean shares = view.listing().showsAllGroups();
        return new PageData(
                view.server(),
                WireValues.formatTime(view.snapshot().time()),
                Visibility.of(view.listing()),
                QueueSummary.allIn(view.withPods(), shares ? view.scheduler() : null),
                shares,
                ClusterCapacity.of(view.pools()),
                Reservations.in(view.snapshot(), view.jobs()),
                view.jobs(),
                JobDevices.descriptions(view.withPods(), view.usage()),
                view.notes());
    }
}
