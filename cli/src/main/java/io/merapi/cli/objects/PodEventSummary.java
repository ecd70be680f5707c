package io.merapi.cli.objects;

import io.merapi.api.WireValues;
import io.merapi.api.history.JobHistory;
import java.util.List;

/** A pod's failure or eviction that did not end a run. The components are the fields of the JSON output. */
public record PodEventSummary(String at, CauseSummary cause) {
    /** The oldest first. */
    static List<PodEventSummary> allOf(JobHistory history) {
        return history.podEvents().stream()
                .map(event -> new PodEventSummary(
                        WireValues.formatTime(event.at()), CauseSummary.of(event.cause(), event.describe())))
                .toList();
    }
}
