package io.merapi.cli.dashboard;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.PodSummary;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of the view of one job.
 *
 * @param job null if there is none of that name, or if it is hidden
 * @param hidden whether the user may not list the jobs of its kind in its namespace
 * @param podCounts how many of its pods have each status
 * @param pods those with the status that the query asks for, or all. Those that have failed come first
 */
public record JobDetail(
        @Nullable JobSummary job,
        boolean hidden,
        boolean podsHidden,
        Map<String, Long> podCounts,
        Paged<PodSummary> pods) {
    private static final int PODS_PER_PAGE = 50;

    /** A shorter name comes first, so that worker-9 is before worker-10. */
    private static final Comparator<PodSummary> POD_ORDER = Comparator.comparing(
                    (PodSummary pod) -> Objects.requireNonNullElse(pod.exitCode(), 0) == 0)
            .thenComparing(PodSummary::task)
            .thenComparingInt(pod -> pod.name().length())
            .thenComparing(PodSummary::name);

    static JobDetail of(ClusterView view, Map<String, String> query) {
        JobId id = JobId.of(query);
        Optional<JobSummary> job = find(view, id);
        List<PodSummary> pods = job.stream()
                .flatMap(found -> view.snapshot().all(Pod.class).stream().filter(pod -> belongsTo(pod, found)))
                .map(PodSummary::of)
                .sorted(POD_ORDER)
                .toList();
        String status = query.getOrDefault("pods", "");
        return new JobDetail(
                job.orElse(null),
                !view.listing().shows(id.name().startsWith("vcjob/") ? Job.class : PodGroup.class, id.namespace()),
                !view.listing().showsPodsOf(id.namespace()),
                pods.stream().collect(Collectors.groupingBy(PodSummary::status, TreeMap::new, Collectors.counting())),
                Paged.of(
                        pods.stream()
                                .filter(pod -> status.isEmpty() || pod.status().equals(status))
                                .toList(),
                        PODS_PER_PAGE,
                        query.get("podsPage")));
    }

    /** Of a workload that has several jobs, such as a Deployment in a rolling update, the newest is found. */
    private static Optional<JobSummary> find(ClusterView view, JobId id) {
        List<JobSummary> newestFirst = view.jobs().reversed().stream()
                .filter(job -> job.namespace().equals(id.namespace()))
                .toList();
        return newestFirst.stream()
                .filter(job -> job.kindAndName().equals(id.name()))
                .findFirst()
                .or(() -> newestFirst.stream()
                        .filter(job ->
                                job.workload().equals(id.name()) || job.owner().equals(id.name()))
                        .findFirst());
    }

    /** The group's name finds the pods of a vcjob that is known only by its PodGroup. */
    private static boolean belongsTo(StoredObject pod, JobSummary job) {
        return pod.namespace().equals(job.namespace())
                && ((!job.group().isEmpty() && pod.annotation(Keys.GROUP_NAME).equals(job.group()))
                        || JobSummary.idOf(pod).equals(job.id()));
    }
}
