package io.merapi.cli.state;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What users call a job: a vcjob, or a PodGroup that something else has made.
 *
 * @param group the name of its PodGroup, or empty
 * @param waiting whether it has yet to start, and wants to
 * @param started in RFC 3339 like the other times, or empty
 */
public record Work(
        String kind,
        String namespace,
        String name,
        String group,
        String queue,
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
    /** The oldest first. */
    public static List<Work> in(Snapshot snapshot) {
        Map<String, Item> groupOfJob = new HashMap<>();
        var all = new ArrayList<Work>();
        for (Item group : snapshot.all(PodGroup.class)) {
            group.jobKey()
                    .filter(job -> snapshot.find(Job.class, job).isPresent())
                    .ifPresentOrElse(job -> groupOfJob.put(job, group), () -> all.add(ofGroup(group)));
        }
        snapshot.all(Job.class).forEach(job -> all.add(ofJob(job, groupOfJob.get(job.key()))));
        all.sort(Comparator.comparing(Work::created).thenComparing(Work::name));
        return all;
    }

    public static Work ofJob(Item job, @Nullable Item group) {
        String phase = Wire.text(job.text("/status/state/phase"), JobPhase.PENDING.wire());
        boolean over = phase.equals(JobPhase.ABORTED.wire())
                || JobPhase.of(phase).filter(JobPhase::isFinal).isPresent();
        return new Work(
                "vcjob",
                job.namespace(),
                job.name(),
                group == null ? "" : group.name(),
                Wire.text(job.text("/spec/queue"), Keys.DEFAULT_QUEUE),
                phase,
                job.text("/status/state/reason"),
                job.text("/status/state/message"),
                phase.equals(JobPhase.PENDING.wire()),
                job.json().at("/status/running").asInt(),
                job.json().at("/spec/minAvailable").asInt(),
                job.text("/metadata/creationTimestamp"),
                job.text("/status/controlledResources/merapi.io~1started-at"),
                over ? job.text("/status/state/lastTransitionTime") : "",
                group == null ? "" : group.annotation(Keys.ESTIMATED_START));
    }

    public static Work ofGroup(Item group) {
        String phase = Wire.text(group.text("/status/phase"), PodGroupPhase.PENDING.wire());
        String since = group.text("/status/conditions/0/lastTransitionTime");
        boolean over = phase.equals(PodGroupPhase.COMPLETED.wire());
        // A running group is Unschedulable while it waits for a raised minimum.
        boolean begun = over
                || (phase.equals(PodGroupPhase.RUNNING.wire())
                        && !group.text("/status/conditions/0/type").equals(PodGroupCondition.UNSCHEDULABLE));
        // A group does not record its end.
        return new Work(
                "podgroup",
                group.namespace(),
                group.name(),
                group.name(),
                Wire.text(group.text("/spec/queue"), Keys.DEFAULT_QUEUE),
                phase,
                group.text("/status/conditions/0/reason"),
                group.text("/status/conditions/0/message"),
                !begun,
                group.json().at("/status/running").asInt(),
                group.json().at("/spec/minMember").asInt(),
                group.text("/metadata/creationTimestamp"),
                begun ? since : "",
                over ? since : "",
                group.annotation(Keys.ESTIMATED_START));
    }

    /** As kubectl takes it. */
    public String title() {
        return kind + "/" + name;
    }

    /** The namespace and title of the work that a group or a pod belongs to. */
    public static String idOf(Item part) {
        String group = part.kind() == Pod.class ? part.annotation(Keys.GROUP_NAME) : part.name();
        return part.namespace() + " "
                + (part.jobKey().isPresent()
                        ? "vcjob/" + part.owner().path("name").asText()
                        : group.isEmpty() ? "pod/" + part.name() : "podgroup/" + group);
    }

    public String id() {
        return namespace + " " + title();
    }
}
