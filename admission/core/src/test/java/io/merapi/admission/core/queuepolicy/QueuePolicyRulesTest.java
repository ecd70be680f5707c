package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.admission.core.review.ValidationResult;
import org.junit.jupiter.api.Test;

class QueuePolicyRulesTest {
    private static ValidationResult check(String name, String spec) {
        return QueuePolicyRules.check(creating(object(name, spec)), queues(object("vision", "")));
    }

    @Test
    void aPolicyWithEveryFieldIsAccepted() {
        assertClean(check("vision", """
                namespaceSelector: {matchLabels: {team: vision}}, priorityClasses: [low, normal],
                perUser: {maxRunningJobs: 4, capability: {merapi.io/gpu: 16}},
                runTime: {default: 4h, max: 72h, protected: 10m}, nonPreemptable: WithinShare"""));
    }

    @Test
    void everyFaultIsReportedWithItsField() {
        assertThat(check("vision", "namespaceSelector: {matchLabels: {team: 'a b'}}, runTime: {max: 3d}")
                        .errors())
                .satisfiesExactly(
                        error -> assertThat(error).startsWith("spec.namespaceSelector.matchLabels: \"a b\" cannot"),
                        error -> assertThat(error).startsWith("spec.runTime.max: "));
    }

    @Test
    void aMisspeltQueueOrResourceGetsAWarning() {
        assertThat(check("vison", "").warnings()).singleElement().asString().endsWith("did you mean \"vision\"?");
        assertOnly(check("vision", "perUser: {capability: {gpu: 4}}").warnings(), "spec.perUser.capability");
    }
}
