package io.merapi.cli.why;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.HistorySummary;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.simulate.Simulation;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The vcjob, PodGroup or pod that the user asks about, with the objects that it belongs to.
 *
 * @param job the vcjob that it is or belongs to
 * @param group the PodGroup that it is, owns or belongs to
 * @param time when the cluster was read
 */
public record ExplainedWorkload(
        StoredObject object,
        @Nullable StoredObject job,
        @Nullable StoredObject group,
        Instant time) {
    /** The phase, and the reason for waiting, that the workload's status reports. */
    record ReportedStatus(String phase, boolean waiting, String reason, String message) {}

    /** {@code name} is NAME or KIND/NAME, as {@link NamedWorkload} takes it. */
    public static ExplainedWorkload find(ClusterSnapshot cluster, String namespace, String name) {
        return of(cluster, NamedWorkload.find(cluster, namespace, name));
    }

    /** Of a workload's several jobs, the one that most needs explaining: see {@link WorkloadParts#toExplain}. */
    static ExplainedWorkload of(ClusterSnapshot cluster, NamedWorkload named) {
        StoredObject object = WorkloadParts.toExplain(cluster, named);
        String namespace = object.namespace();
        StoredObject job = object.kind() == Job.class
                ? object
                : JobSummary.ownerJobKey(object)
                        .flatMap(key -> cluster.find(Job.class, key))
                        .orElse(null);
        Optional<StoredObject> group = object.kind() == PodGroup.class
                ? Optional.of(object)
                : object.kind() == Pod.class
                        ? cluster.find(PodGroup.class, StoredObject.key(namespace, object.annotation(Keys.GROUP_NAME)))
                        : cluster.all(PodGroup.class).stream()
                                .filter(each -> JobSummary.ownerJobKey(each).equals(Optional.of(object.key())))
                                .findFirst();
        return new ExplainedWorkload(object, job, group.orElse(null), cluster.time());
    }

    String kindAndName() {
        return SchedulingKinds.kubectlName(object.kind()) + "/" + object.name();
    }

    String displayName() {
        return object.kind() == PodGroup.class && job == null ? WorkloadNames.of(object) : kindAndName();
    }

    String jobId() {
        return object.kind() == Job.class ? object.namespace() + " " + kindAndName() : JobSummary.idOf(object);
    }

    Stream<StoredObject> podsIn(ClusterSnapshot cluster) {
        return cluster.all(Pod.class).stream()
                .filter(pod -> pod.namespace().equals(object.namespace())
                        && JobSummary.idOf(pod).equals(jobId()));
    }

    String queue() {
        return job != null
                ? JobSummary.ofJob(job, null).queue()
                : group != null ? JobSummary.ofGroup(group).queue() : "";
    }

    /** Whether its minimum runs already, and only pods above the minimum wait. */
    boolean hasOnlyExtraPodsPending() {
        return group != null && JobSummary.ofGroup(group).reason().equals("ExtraPodsWaiting");
    }

    /** Whether it is a vcjob that has ended without success. One with an owner, such as a JobFlow, is left to that. */
    boolean mayBeRetried() {
        return object.controller().isMissingNode()
                && object.kind() == Job.class
                && JobSummary.ofJob(object, null).isOver()
                && object.as(Job.class).filter(CancelAndRetry::canRetry).isPresent();
    }

    /** For a pod, the runs and pod events are its job's. The job's wait and outcome would be taken for the pod's own. */
    HistorySummary history() {
        HistorySummary ofJob = job != null
                ? HistorySummary.of(JobSummary.ofJob(job, group))
                : group != null ? HistorySummary.of(JobSummary.ofGroup(group)) : HistorySummary.NONE;
        return object.kind() == Pod.class
                ? new HistorySummary("", false, "", null, ofJob.runs(), ofJob.podEvents())
                : ofJob;
    }

    ReportedStatus status() {
        if (object.kind() == Pod.class) {
            return podStatus();
        }
        JobSummary own = object.kind() == Job.class ? JobSummary.ofJob(object, group) : JobSummary.ofGroup(object);
        if (own.evicting()) {
            return new ReportedStatus(own.phase(), own.waiting(), own.reason(), own.message());
        }
        JobSummary reported = hasOnlyExtraPodsPending() ? JobSummary.ofGroup(requireNonNull(group)) : own;
        return new ReportedStatus(
                own.phase(), own.waiting() || hasOnlyExtraPodsPending(), reported.reason(), reported.message());
    }

    private ReportedStatus podStatus() {
        String node = object.text("/spec/nodeName");
        String phase = WireValues.textOr(object.text("/status/phase"), "Pending");
        if (!node.isEmpty()) {
            return StoppedPodStatus.of(object)
                    .orElseGet(() -> new ReportedStatus(
                            phase, false, "Scheduled", "it was bound to node " + WireValues.quote(node)));
        }
        JsonNode reported = object.json()
                .at("/status/conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asText().equals("PodScheduled"))
                .findFirst()
                .orElse(Json.object());
        // The group's reason is more specific: a pod's is kept to the few values that cluster autoscalers understand.
        String ofGroup = group == null || !JobSummary.ofGroup(group).waiting()
                ? ""
                : JobSummary.ofGroup(group).reason();
        return new ReportedStatus(
                phase,
                true,
                WireValues.textOr(ofGroup, reported.path("reason").asText()),
                WireValues.textOr(
                        reported.path("message").asText(),
                        group == null ? "" : JobSummary.ofGroup(group).message()));
    }

    /** The same workload in its current state in the simulation. */
    ExplainedWorkload currentIn(Simulation simulation) {
        StoredObject now = simulation.find(object.kind(), object.key()).orElse(object);
        Optional<StoredObject> ownJob =
                Optional.ofNullable(job).flatMap(before -> simulation.find(Job.class, before.key()));
        String groupName = object.kind() == Pod.class ? now.annotation(Keys.GROUP_NAME) : object.name();
        Optional<StoredObject> ownGroup = ownJob.isPresent()
                ? simulation.groupOf(ownJob.get())
                : simulation.find(PodGroup.class, StoredObject.key(object.namespace(), groupName));
        return new ExplainedWorkload(now, ownJob.orElse(null), ownGroup.orElse(null), time);
    }
}
