package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Checks that a victim of preempt or reclaim has no protection from its own queue's policy or from its owner. */
record EvictionProtectionChecker(BindAndEvictionChecker view, RecordedObjects store) {
    void check(ObjectView pod, String message, Instant now) {
        boolean reclaimed = message.startsWith("reclaimed for");
        if (!reclaimed && !message.startsWith("preempted by")) {
            return;
        }
        Optional<ObjectView> policy =
                Optional.ofNullable(view.all(QueuePolicy.class).get(pod.annotation("merapi.io/bound-queue")));
        JsonNode spec = policy.map(ObjectView::spec).orElse(pod.json().path("none"));
        InvariantViolation.throwUnless(
                !pod.annotation("volcano.sh/preemptable").equals("false")
                        || (reclaimed && spec.path("nonPreemptable").asText().equals("WithinShare")),
                () -> pod + " is not preemptable, and is " + message);
        String minimumRun = spec.at("/runTime/protected").asText();
        if (!minimumRun.isEmpty()) {
            Instant end = firstBind(pod.group(), now).plus(Duration.parse("PT" + minimumRun));
            InvariantViolation.throwUnless(
                    !now.isBefore(end), () -> pod + " is protected until " + end + ", and is " + message);
        }
    }

    /**
     * No run of the group began before this. The scheduler counts from when it sent the bind, which a fault may have
     * delayed by up to a minute.
     */
    private Instant firstBind(String group, Instant now) {
        return store.history().stream()
                .filter(change -> change.object().kind() == Pod.class
                        && change.object().group().equals(group)
                        && !change.object().node().isEmpty())
                .map(change -> change.at())
                .findFirst()
                .orElse(now)
                .minus(Duration.ofMinutes(1));
    }
}
