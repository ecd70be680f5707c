package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks that an edited vcjob never runs pods of two specs, runs by its latest spec, is charged to the queue that its
 * pods were made for, and keeps its age.
 */
public final class JobEditChecker {
    private final RecordedObjects store;

    /** By UID. */
    private final Map<String, ObjectView> jobs = new HashMap<>();

    /** By the job's UID: the age of the PodGroup that the controller last deleted, while the job was not stopped. */
    private final Map<String, Instant> ages = new HashMap<>();

    /** The UIDs of the jobs whose PodGroup a user has edited or deleted. */
    private final Set<String> withTamperedGroup = new HashSet<>();

    private JobEditChecker(RecordedObjects store) {
        this.store = store;
    }

    public static void start(SimulatedCluster cluster) {
        cluster.store().observe(new JobEditChecker(cluster.store())::check);
    }

    private void check(ObjectChange change) {
        ObjectView object = change.object();
        ObjectView before = change.before();
        if (object.kind() == Job.class) {
            jobs.put(object.uid(), object);
            if (before != null
                    && !before.phase().equals("Running")
                    && object.phase().equals("Running")) {
                checkRunsByItsSpec(object);
            }
            if (object.phase().startsWith("Abort") || WriteChecker.hasEnded(object)) {
                ages.remove(object.uid());
            }
        } else if (jobs.containsKey(object.ownerUid())) {
            if (object.kind() == PodGroup.class) {
                checkAge(change);
            } else if (object.kind() == Pod.class
                    && before != null
                    && before.node().isEmpty()
                    && !object.node().isEmpty()) {
                checkBind(object);
            }
        }
    }

    private void checkBind(ObjectView pod) {
        podsOnNodes(pod.ownerUid())
                .forEach(other -> InvariantViolation.throwUnless(
                        madeFrom(other).equals(madeFrom(pod)),
                        () -> pod + " and " + other + " are bound, and were made from different specs"));
        InvariantViolation.throwUnless(
                withTamperedGroup.contains(pod.ownerUid())
                        || pod.annotation(Keys.BOUND_QUEUE).equals(pod.label(Keys.QUEUE_NAME)),
                () -> pod + " is charged to another queue than it was made for");
    }

    private void checkRunsByItsSpec(ObjectView job) {
        String latest = job.queue() + editOf(job.spec().at("/tasks/0/template/spec"));
        InvariantViolation.throwUnless(
                podsOnNodes(job.uid()).stream().allMatch(pod -> madeFrom(pod).equals(latest)),
                () -> job + " runs with pods from before its edit");
    }

    private void checkAge(ObjectChange change) {
        ObjectView group = change.object();
        ObjectView job = jobs.get(group.ownerUid());
        String inherited = group.annotation(Keys.QUEUED_AT);
        Instant age = inherited.isEmpty() ? group.created() : Instant.parse(inherited);
        if (change.author() == Author.USER) {
            withTamperedGroup.add(job.uid());
        } else if (change.deleted()
                && change.author() == Author.CONTROLLER
                && job.phase().equals("Pending")) {
            ages.putIfAbsent(job.uid(), age);
        } else if (change.before() == null) {
            InvariantViolation.throwUnless(
                    !age.isBefore(job.created())
                            && (withTamperedGroup.contains(job.uid())
                                    || !age.isAfter(ages.getOrDefault(job.uid(), age))),
                    () -> group + " does not have the age of the group that it replaces");
        }
    }

    private List<ObjectView> podsOnNodes(String jobUid) {
        return store.pods()
                .filter(pod -> pod.ownerUid().equals(jobUid) && pod.occupiesNode() && !pod.isTerminating())
                .toList();
    }

    private static String madeFrom(ObjectView pod) {
        return pod.label(Keys.QUEUE_NAME) + editOf(pod.spec());
    }

    private static List<String> editOf(JsonNode podSpec) {
        return podSpec.path("tolerations").findValuesAsText("key").stream()
                .filter(key -> key.startsWith(ManifestFactory.EDIT))
                .toList();
    }
}
