package io.merapi.admission.core.nodereservation;

import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.review.ValidationResult;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeReservationRulesTest {
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final String RACK = "nodeSelector: {matchLabels: {rack: a}}, ";

    private static ValidationResult check(String spec) {
        return NodeReservationRules.check(creating(object("window", spec)), queues(object("vision", "")), NOW);
    }

    @Test
    void aReservationWithEveryFieldIsAccepted() {
        assertClean(check(RACK + "start: '2030-06-01T10:00:00+02:00', duration: 1h30m, queues: [vision, root],"
                + " assumedRunTime: 0s, evictRunning: true"));
    }

    @Test
    void everyFaultIsReportedWithItsField() {
        assertThat(check("nodeSelector: {}, start: '2030-06-01 08:00', duration: 2d, queues: [''], assumedRunTime: -1h")
                        .errors())
                .extracting(error -> error.substring(0, error.indexOf(':')))
                .containsExactly(
                        "spec.nodeSelector", "spec.start", "spec.duration", "spec.queues[0]", "spec.assumedRunTime");
    }

    @Test
    void aMisspeltQueueOrAPastWindowGetsAWarning() {
        assertThat(check(RACK + "start: '2029-06-01T08:00:00Z', duration: 1h, queues: [vison]")
                        .warnings())
                .containsExactly(
                        "spec.queues: queue \"vison\" does not exist; did you mean \"vision\"?",
                        "spec.start: it ended at 2029-06-01T09:00:00Z, so it has no effect");
    }

    @Test
    void aSelectorThatMatchesNoNodeGetsAWarning() {
        assertThat(NodeReservationRules.checkNodes(
                                creating(object("window", RACK + "start: '2030-06-01T08:00:00Z', duration: 1h")),
                                new NodeInventory(List.of(), Map.of()))
                        .warnings())
                .containsExactly("its nodeSelector matches no node");
    }
}
