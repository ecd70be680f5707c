package io.merapi.scheduler.plan;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.facts.PodReport;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One write that the scheduler wants made. {@code gang} says whose turn in the write lanes it takes. */
public sealed interface Effect {
    record Bind(ObjectRef pod, String gang, String node, Instant podCreated) implements Effect {}

    /** Marks the pod as a disruption target, then deletes it. */
    record Evict(ObjectRef pod, String gang, String message) implements Effect {}

    /**
     * Replaces a group's status.
     *
     * @param admits whether this takes the group out of Pending, which its pods are waiting for
     * @param news whether its condition changed, which is worth an event
     * @param waited how long the group took to start, if this says that it has
     */
    record ReportGroup(
            ObjectRef group,
            String gang,
            GroupReport report,
            boolean admits,
            boolean news,
            @Nullable Duration waited) implements Effect {}

    /** Applies only to that version of the pod, so that it can never land on one that has been bound. */
    record ReportPod(ObjectRef pod, String gang, String version, PodReport report) implements Effect {}

    /** Sets a queue's status.allocated, and removes the {@code dropped} resources from it. */
    record ReportQueue(ObjectRef queue, Map<String, Long> allocated, Set<String> dropped) implements Effect {}

    record WarnQueue(ObjectRef queue, String reason, String message) implements Effect {}
}
