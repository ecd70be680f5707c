package io.merapi.scheduler.facts.podgroup;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A PodGroup's annotations about how long it runs and waits, and about evicting it.
 *
 * @param runtimeEstimate how long the gang expects to run
 * @param statedLimit how long it asks to be allowed to run
 * @param slaWaitingTime how long it may wait before the sla plugin favours it
 * @param revocable whether the tdm plugin may evict it when a revocable zone closes
 * @param minAvailable a number or percentage of its pods that the tdm plugin must not evict, or empty
 * @param maxUnavailable a number or percentage of its pods that the tdm plugin may evict, or empty
 */
public record TimingAndEvictionAnnotations(
        @Nullable Duration runtimeEstimate,
        @Nullable Duration statedLimit,
        @Nullable Duration slaWaitingTime,
        boolean preemptable,
        boolean revocable,
        String minAvailable,
        String maxUnavailable) {
    public static final TimingAndEvictionAnnotations DEFAULTS =
            new TimingAndEvictionAnnotations(null, null, null, true, false, "", "");

    public static TimingAndEvictionAnnotations of(ObjectMeta group) {
        Map<String, String> annotations = WireValues.mapOrEmpty(group.getAnnotations());
        Map<String, String> labels = WireValues.mapOrEmpty(group.getLabels());
        return new TimingAndEvictionAnnotations(
                AnnotationParser.duration(annotations.get(Keys.RUNNING_ESTIMATE)),
                JobAnnotations.activeDeadline(annotations.get(Keys.ACTIVE_DEADLINE))
                        .or(() -> JobAnnotations.activeDeadline(annotations.get(Keys.WORKLOAD_DEADLINE)))
                        .orElse(null),
                AnnotationParser.duration(
                        annotations.getOrDefault(Keys.SLA_WAITING_TIME, annotations.get("sla-waiting-time"))),
                AnnotationParser.isPreemptable(annotations, labels),
                AnnotationParser.isRevocable(annotations, labels),
                annotations.getOrDefault(Keys.JDB_MIN_AVAILABLE, ""),
                annotations.getOrDefault(Keys.JDB_MAX_UNAVAILABLE, ""));
    }
}
