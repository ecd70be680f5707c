package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.VictimStatus;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of what users call a job: a vcjob, or a PodGroup that another controller has created. The dashboard gets it
 * as JSON.
 *
 * @param workload its name for people, as KIND/NAME. See {@link WorkloadNames}
 * @param owner for a vcjob, KIND/NAME of the JobFlow, CronJob or other object that owns it. Otherwise empty
 * @param part for a PodGroup, KIND/NAME of what tells it from the workload's other PodGroups, such as its ReplicaSet
 * @param group the name of its PodGroup, or empty
 * @param phase as in its status, except that a PodGroup whose pods have failed is Failed
 * @param waiting whether it waits to start, for the first time or again
 * @param started in RFC 3339 like the other times, or empty. For a vcjob it is the first start, for a PodGroup the last
 * @param waitingSince when its present wait began, or empty
 * @param evicting whether its pods are being preempted or evicted. The message says by whom
 * @param outcome Completed, Failed, Terminated or Aborted, or empty if it has not ended
 * @param cause why it ended, or null
 * @param runs its latest runs, the oldest first
 */
public record JobSummary(
        String kind,
        String namespace,
        String name,
        String workload,
        String owner,
        String part,
        String group,
        String queue,
        String user,
        String phase,
        String reason,
        String message,
        boolean waiting,
        int running,
        int minimum,
        String created,
        String started,
        String ended,
        String expectedStart,
        String waitingSince,
        boolean evicting,
        String outcome,
        @Nullable CauseSummary cause,
        List<RunSummary> runs,
        List<PodEventSummary> podEvents) {
    /** The jobs of a cluster, the oldest first. */
    public static List<JobSummary> allIn(ClusterSnapshot snapshot) {
        Map<String, StoredObject> groupOfJob = new HashMap<>();
        var all = new ArrayList<JobSummary>();
        for (StoredObject group : snapshot.all(PodGroup.class)) {
            ownerJobKey(group)
                    .filter(job -> snapshot.find(Job.class, job).isPresent())
                    .ifPresentOrElse(job -> groupOfJob.put(job, group), () -> all.add(ofGroup(group)));
        }
        snapshot.all(Job.class).forEach(job -> all.add(ofJob(job, groupOfJob.get(job.key()))));
        all.sort(Comparator.comparing(JobSummary::created).thenComparing(JobSummary::name));
        return all;
    }

    public static JobSummary ofJob(StoredObject job, @Nullable StoredObject group) {
        return of(
                job,
                group,
                ReportedProgress.ofJob(job),
                job.text("/status/state/reason"),
                job.text("/status/state/message"));
    }

    /** The condition of a group that has ended still says that it was placed, so the cause of its end replaces that. */
    public static JobSummary ofGroup(StoredObject group) {
        ReportedProgress progress = ReportedProgress.ofGroup(group);
        Cause cause = progress.cause();
        return cause == null
                ? of(
                        group,
                        group,
                        progress,
                        group.text("/status/conditions/0/reason"),
                        group.text("/status/conditions/0/message"))
                : of(
                        group,
                        group,
                        progress,
                        cause.kind() == CauseKind.FAILED
                                ? "PodFailed"
                                : cause.kind().wire(),
                        cause.describe());
    }

    private static JobSummary of(
            StoredObject object,
            @Nullable StoredObject group,
            ReportedProgress progress,
            String reason,
            String message) {
        boolean vcjob = object.kind() == Job.class;
        Cause cause = progress.cause();
        return new JobSummary(
                vcjob ? "vcjob" : "podgroup",
                object.namespace(),
                object.name(),
                vcjob ? "vcjob/" + object.name() : WorkloadNames.of(object),
                vcjob ? WorkloadNames.ownerOfVcjob(object) : "",
                vcjob ? "" : WorkloadNames.partOf(object),
                group == null ? "" : group.name(),
                WireValues.textOr(object.text("/spec/queue"), Keys.DEFAULT_QUEUE),
                userOf(object),
                progress.phase(),
                reason,
                message,
                progress.waitingSince() != null,
                object.json().at("/status/running").asInt(),
                object.spec().path(vcjob ? "minAvailable" : "minMember").asInt(),
                object.text("/metadata/creationTimestamp"),
                textOf(progress.started()),
                textOf(progress.ended()),
                group == null ? "" : group.annotation(Keys.ESTIMATED_START),
                textOf(progress.waitingSince()),
                VictimStatus.isReason(reason),
                cause == null ? "" : progress.phase(),
                cause == null ? null : CauseSummary.of(cause),
                RunSummary.allOf(progress.history()),
                PodEventSummary.allOf(progress.history()));
    }

    private static String textOf(@Nullable Instant time) {
        return time == null ? "" : WireValues.formatTime(time);
    }

    public static String userOf(StoredObject jobOrGroup) {
        return Users.of(jobOrGroup.namespace(), jobOrGroup.annotation(Keys.USER));
    }

    /** Whether it will not run again. An aborted job may be resumed. */
    public boolean isOver() {
        return !ended.isEmpty() && !phase.equals(JobPhase.ABORTED.wire());
    }

    /** For example vcjob/train, as kubectl takes it. */
    public String kindAndName() {
        return kind + "/" + name;
    }

    /** The {@link #id} of the job that a PodGroup or a pod belongs to. */
    public static String idOf(StoredObject podOrGroup) {
        String group = podOrGroup.kind() == Pod.class ? podOrGroup.annotation(Keys.GROUP_NAME) : podOrGroup.name();
        return podOrGroup.namespace() + " "
                + (ownerJobKey(podOrGroup).isPresent()
                        ? "vcjob/" + podOrGroup.controller().path("name").asText()
                        : group.isEmpty() ? "pod/" + podOrGroup.name() : "podgroup/" + group);
    }

    /** The {@link StoredObject#key} of the vcjob that controls a pod or a PodGroup. */
    public static Optional<String> ownerJobKey(StoredObject object) {
        JsonNode owner = object.controller();
        return owner.path("kind").asText().equals("Job")
                        && owner.path("apiVersion").asText().startsWith("batch.volcano.sh/")
                ? Optional.of(
                        StoredObject.key(object.namespace(), owner.path("name").asText()))
                : Optional.empty();
    }

    /** Identifies the job in the cluster, as in "default vcjob/train". */
    public String id() {
        return namespace + " " + kindAndName();
    }
}
