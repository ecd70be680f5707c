package io.merapi.cli.simulate;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the objects that simulate's --without takes out of the cluster. */
final class RemovedObjects {
    private RemovedObjects() {}

    static List<StoredObject> named(ClusterSnapshot cluster, String namespace, String text) {
        return Optional.of(text)
                .filter(_ -> text.contains("/"))
                .flatMap(_ -> otherThanWorkload(cluster, namespace, text)
                        .map(List::of)
                        .or(() -> NamedWorkload.search(cluster, namespace, text)
                                .map(workload -> partsOf(cluster, namespace, workload))))
                .orElseThrow(() -> new CommandException("--without: the cluster has no " + WireValues.quote(text)
                        + "; name it as in node/NAME, vcjob/NAME or deployment/NAME"));
    }

    private static Optional<StoredObject> otherThanWorkload(ClusterSnapshot cluster, String namespace, String text) {
        return SchedulingKinds.ALL.stream()
                .filter(kind -> !Set.of(Job.class, PodGroup.class, Pod.class).contains(kind))
                .flatMap(kind -> cluster
                        .find(
                                kind,
                                StoredObject.key(
                                        SchedulingKinds.isNamespaced(kind) ? namespace : "",
                                        NamedWorkload.nameIn(text)))
                        .stream())
                .filter(object -> NamedWorkload.allowsKindOf(text, WorkloadNames.refOf(object)))
                .findFirst();
    }

    /**
     * A vcjob's pods are left to the garbage collector, so they get their grace period. A PodGroup stays if the
     * workload merely has pods in it.
     */
    private static List<StoredObject> partsOf(ClusterSnapshot cluster, String namespace, NamedWorkload workload) {
        Optional<StoredObject> itself = Stream.of(Job.class, PodGroup.class, Pod.class)
                .flatMap(kind -> cluster
                        .find(kind, StoredObject.key(namespace, workload.ref().name()))
                        .stream())
                .filter(object -> WorkloadNames.refOf(object).equals(workload.ref()))
                .findFirst();
        return itself.map(List::of)
                .orElseGet(() -> Stream.concat(
                                workload.pods().stream()
                                        .filter(pod ->
                                                JobSummary.ownerJobKey(pod).isEmpty()),
                                workload.jobs().stream()
                                        .filter(job -> WorkloadNames.ownersOf(job)
                                                .owners()
                                                .contains(workload.ref())))
                        .toList());
    }
}
