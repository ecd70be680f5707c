package io.merapi.scheduler.facts.podgroup;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a group says of its time and of being evicted.
 *
 * @param runtimeEstimate how long it expects to run
 * @param slaWaitingTime how long it agreed to wait
 * @param revocable whether it has volunteered to give way
 * @param minAvailable a number or a percentage of its pods that tdm must leave, or empty
 * @param maxUnavailable the same, of those that tdm may take
 */
public record TimingAndEvictionAnnotations(
        @Nullable Duration runtimeEstimate,
        @Nullable Duration slaWaitingTime,
        boolean preemptable,
        boolean revocable,
        String minAvailable,
        String maxUnavailable) {
    public static final TimingAndEvictionAnnotations DEFAULTS =
            new TimingAndEvictionAnnotations(null, null, true, false, "", "");

    public static TimingAndEvictionAnnotations of(ObjectMeta group) {
        Map<String, String> annotations = WireValues.mapOrEmpty(group.getAnnotations());
        Map<String, String> labels = WireValues.mapOrEmpty(group.getLabels());
        return new TimingAndEvictionAnnotations(
                AnnotationParser.duration(annotations.get(Keys.RUNNING_ESTIMATE)),
                AnnotationParser.duration(
                        annotations.getOrDefault(Keys.SLA_WAITING_TIME, annotations.get("sla-waiting-time"))),
                AnnotationParser.isPreemptable(annotations, labels),
                AnnotationParser.isRevocable(annotations, labels),
                annotations.getOrDefault(Keys.JDB_MIN_AVAILABLE, ""),
                annotations.getOrDefault(Keys.JDB_MAX_UNAVAILABLE, ""));
    }
}
