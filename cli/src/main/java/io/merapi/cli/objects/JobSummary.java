package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.inmemory.store.StoredObject;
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
 * @param group the name of its PodGroup, or empty
 * @param waiting whether it is pending and has yet to start
 * @param started in RFC 3339 like the other times, or empty
 */
public record JobSummary(
        String kind,
        String namespace,
        String name,
        String workload,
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
        String expectedStart) {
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
        String phase = WireValues.textOr(job.text("/status/state/phase"), JobPhase.PENDING.wire());
        boolean ended = phase.equals(JobPhase.ABORTED.wire())
                || JobPhase.of(phase).filter(JobPhase::isFinal).isPresent();
        return new JobSummary(
                "vcjob",
                job.namespace(),
                job.name(),
                "vcjob/" + job.name(),
                group == null ? "" : group.name(),
                WireValues.textOr(job.text("/spec/queue"), Keys.DEFAULT_QUEUE),
                userOf(job),
                phase,
                job.text("/status/state/reason"),
                job.text("/status/state/message"),
                phase.equals(JobPhase.PENDING.wire()),
                job.json().at("/status/running").asInt(),
                job.json().at("/spec/minAvailable").asInt(),
                job.text("/metadata/creationTimestamp"),
                job.text("/status/controlledResources/merapi.io~1started-at"),
                ended ? job.text("/status/state/lastTransitionTime") : "",
                group == null ? "" : group.annotation(Keys.ESTIMATED_START));
    }

    public static JobSummary ofGroup(StoredObject group) {
        String phase = WireValues.textOr(group.text("/status/phase"), PodGroupPhase.PENDING.wire());
        String since = group.text("/status/conditions/0/lastTransitionTime");
        boolean ended = phase.equals(PodGroupPhase.COMPLETED.wire());
        // A running group is Unschedulable while it waits for a raised minimum.
        boolean started = ended
                || (phase.equals(PodGroupPhase.RUNNING.wire())
                        && !group.text("/status/conditions/0/type").equals(PodGroupCondition.UNSCHEDULABLE));
        // A PodGroup does not record when it ended, so its last transition stands for both its start and its end.
        return new JobSummary(
                "podgroup",
                group.namespace(),
                group.name(),
                WorkloadNames.of(group),
                group.name(),
                WireValues.textOr(group.text("/spec/queue"), Keys.DEFAULT_QUEUE),
                userOf(group),
                phase,
                group.text("/status/conditions/0/reason"),
                group.text("/status/conditions/0/message"),
                !started,
                group.json().at("/status/running").asInt(),
                group.json().at("/spec/minMember").asInt(),
                group.text("/metadata/creationTimestamp"),
                started ? since : "",
                ended ? since : "",
                group.annotation(Keys.ESTIMATED_START));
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
