package io.merapi.admission.core.podgroup;

import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodGroupTest {
    private static final String BOTH_TIERS = "networkTopology: {highestTierAllowed: 1, highestTierName: rack}";

    private static ValidationResult check(AdmissionRequest request) {
        return PodGroupRules.check(request, queues(with(object("closed", ""), "/status/state", "Closed")));
    }

    @Test
    void aGroupNeedsNoSpec() {
        assertClean(check(creating(yaml("metadata: {name: g}"))));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "queue: gone | spec.queue: queue \"gone\" does not exist",
                "queue: closed | spec.queue: queue \"closed\" is Closed",
                "queue: root | spec.queue: queue \"root\" is a parent",
                "minResources: {cpu: 2x} | spec.minResources[cpu]: \"2x\" is not a quantity",
                BOTH_TIERS + " | spec.networkTopology: has both",
                "subGroupPolicy: [{}, {" + BOTH_TIERS + "}] | spec.subGroupPolicy[1].networkTopology: has both"
            })
    void anErrorIsDeniedOnCreateAndOnUpdate(String spec, String error) {
        assertOnly(check(creating(object("g", spec))).errors(), error);
        assertOnly(check(updating(object("g", ""), object("g", spec))).errors(), error);
    }

    @Test
    void aGroupInAClosedQueueCanBeResized() {
        assertClean(check(updating(
                object("g", "queue: closed, " + BOTH_TIERS),
                object("g", "queue: closed, minMember: 2, " + BOTH_TIERS))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            minMember: 2, minTaskMember: {a: 2147483647, b: 2147483647} | spec.minTaskMember: is not enforced, because its sum of 4294967294
            minResources: {memory: 512m}                                | spec.minResources[memory]: 512m counts thousandths of a byte
            minResources: {cpu: -1}                                     | spec.minResources[cpu]: -1 is negative
            """)
    void aLikelyMistakeIsAcceptedWithAWarning(String spec, String warning) {
        ValidationResult result = check(creating(object("g", spec)));

        assertThat(result.errors()).isEmpty();
        assertOnly(result.warnings(), warning);
    }

    @Test
    void theNamespaceChoosesTheQueueOfAnyGroupButAJobs() {
        ObjectNode group = object("g", "queue: default");
        ObjectNode ofJob =
                with(group, "/metadata/ownerReferences", "[{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}]");

        assertThat(patched(group, PodGroupDefaults.apply(creating(group), Optional.of("team"))))
                .isEqualTo(object("g", "queue: team"));
        assertThat(PodGroupDefaults.apply(creating(ofJob), Optional.of("team")).patch())
                .isEmpty();
    }

    @Test
    void anUnreadableEstimateIsWarnedOf() {
        ObjectNode group = object("g", "subGroupPolicy: [{name: a}], networkTopology: {mode: soft}");

        assertClean(check(creating(annotated(group, Keys.RUNNING_ESTIMATE, "1h"))));
        assertOnly(
                check(creating(annotated(group, Keys.RUNNING_ESTIMATE, "soon"))).warnings(),
                "metadata.annotations[merapi.io/running-estimate]: \"soon\" is not a duration");
    }
}
