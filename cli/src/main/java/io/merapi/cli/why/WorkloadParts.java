package io.merapi.cli.why;

import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses which job or pod of a workload to explain, if it has several. */
final class WorkloadParts {
    private WorkloadParts() {}

    /**
     * The object that was named, if it is a job or a pod. Otherwise the newest job that waits, a pod that waits for
     * lack of a PodGroup, the newest job that runs, or else the newest of all. In a JobFlow a failed
     * job comes first, because it has stopped the flow.
     */
    static StoredObject toExplain(ClusterSnapshot cluster, NamedWorkload named) {
        List<StoredObject> newestFirst = named.jobs().reversed();
        return Stream.concat(named.jobs().stream(), named.pods().stream())
                .filter(object -> WorkloadNames.refOf(object).equals(named.ref()))
                .findFirst()
                .or(() -> groupOfVcjob(cluster, named))
                .or(() -> named.jobs().stream()
                        .filter(job -> named.ref().kind().equals("JobFlow")
                                && summaryOf(job).isOver()
                                && !summaryOf(job).phase().equals(JobPhase.COMPLETED.wire()))
                        .findFirst())
                .or(() -> newestFirst.stream().filter(WorkloadParts::waits).findFirst())
                .or(() -> named.pods().stream()
                        .filter(pod -> pod.nodeName().isEmpty() && !pod.isFinished() && !hasGroup(cluster, pod))
                        .min(Comparator.comparing(StoredObject::name)))
                .or(() -> newestFirst.stream()
                        .filter(job -> !summaryOf(job).isOver())
                        .findFirst())
                .or(() -> newestFirst.stream().findFirst())
                .or(() -> named.pods().stream().max(Comparator.comparing(StoredObject::created)))
                .orElseThrow();
    }

    private static Optional<StoredObject> groupOfVcjob(ClusterSnapshot cluster, NamedWorkload named) {
        return named.jobs().stream()
                .filter(_ -> named.ref().kind().equals("PodGroup"))
                .flatMap(job ->
                        cluster
                                .find(
                                        PodGroup.class,
                                        StoredObject.key(
                                                job.namespace(), named.ref().name()))
                                .stream())
                .findFirst();
    }

    private static boolean hasGroup(ClusterSnapshot cluster, StoredObject pod) {
        return cluster.find(PodGroup.class, StoredObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)))
                .isPresent();
    }

    private static boolean waits(StoredObject job) {
        JobSummary summary = summaryOf(job);
        return summary.waiting() || summary.reason().equals("ExtraPodsWaiting");
    }

    static JobSummary summaryOf(StoredObject job) {
        return job.kind() == Job.class ? JobSummary.ofJob(job, null) : JobSummary.ofGroup(job);
    }
}
