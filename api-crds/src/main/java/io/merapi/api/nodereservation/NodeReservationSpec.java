package io.merapi.api.nodereservation;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A NodeReservation as it is written. {@link NodeReservationTerms} is the same, parsed. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record NodeReservationSpec(
        @JsonPropertyDescription(
                "The nodes, by their labels. It may not be empty. To select every node, require that the label"
                        + " kubernetes.io/hostname exists.")
        @Required
        @ValidationRule(
                value = "(has(self.matchLabels) && size(self.matchLabels) > 0)"
                        + " || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",
                message = EMPTY_SELECTOR)
        @Nullable
        LabelSelector nodeSelector,

        @JsonPropertyDescription("When it starts, such as 2030-06-01T08:00:00Z or 2030-06-01T10:00:00+02:00.")
        @Required
        @Nullable
        String start,

        @JsonPropertyDescription("How long it lasts, such as 90m or 48h.")
        @Required
        @Size(max = 40)
        @ValidationRule(value = IS_DURATION + " && duration(self) > duration('0s')", message = NOT_POSITIVE)
        @Nullable
        String duration,

        @JsonPropertyDescription(
                "The queues that the nodes are booked for, with the queues below them. If unset, it is a"
                        + " maintenance window, and no queue may use the nodes.")
        @Size(max = MAX_QUEUES)
        @Nullable
        List<String> queues,

        @JsonPropertyDescription(
                "How long a job with no running estimate and no limit on its run time is taken to run. Such a job"
                        + " does not start on the nodes from this long before the start. Defaults to 24h.")
        @Size(max = 40)
        @ValidationRule(value = IS_DURATION, message = NOT_A_DURATION)
        @Nullable
        String assumedRunTime,

        @JsonPropertyDescription(
                "Whether to evict, at the start, the jobs that still run on the nodes and are not of its queues."
                        + " Defaults to false: they run on, unless a job of its queues needs their room.")
        @Nullable
        Boolean evictRunning) {
    static final int MAX_QUEUES = 100;
    static final String EMPTY_SELECTOR = "needs matchLabels or matchExpressions; to reserve every node, require that"
            + " the label kubernetes.io/hostname exists";
    static final String NOT_POSITIVE = "must be a duration above 0, such as 90m or 48h";
    static final String NOT_A_DURATION = "must be a duration such as 0s, 90m or 48h";
    private static final String IS_DURATION = "self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')";
}
