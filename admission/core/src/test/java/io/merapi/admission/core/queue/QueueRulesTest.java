package io.merapi.admission.core.queue;

import static io.merapi.admission.core.AdmissionFixtures.POD_COUNT_UNKNOWN;
import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.deleting;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueRulesTest {
    private static ValidationResult check(AdmissionRequest request, ObjectNode... others) {
        return QueueRules.check(request, queues(others), POD_COUNT_UNKNOWN, SETTINGS);
    }

    private static ObjectNode placed(String name, String path, String weights) {
        return annotated(annotated(object(name, ""), Keys.HIERARCHY, path), Keys.HIERARCHY_WEIGHTS, weights);
    }

    private static ObjectNode defaulted(ObjectNode queue) {
        return patched(queue, QueueDefaults.apply(creating(queue)));
    }

    @Test
    void weightAndReclaimableHaveDefaults() {
        assertThat(defaulted(yaml("metadata: {name: q}"))).isEqualTo(object("q", "weight: 1, reclaimable: true"));
        assertThat(defaulted(object("q", "weight: 0, reclaimable: false")))
                .isEqualTo(object("q", "weight: 1, reclaimable: false"));
    }

    @ParameterizedTest
    @CsvSource({
        "a/b, 2/3, root/a/b, 1/2/3",
        "rooted/b, 2/3, root/rooted/b, 1/2/3",
        "root/a, 1/2, root/a, 1/2",
        "a, '', a, ''"
    })
    void aHierarchyStartsAtRoot(String path, String weights, String fullPath, String allWeights) {
        assertThat(defaulted(placed("q", path, weights)).get("metadata"))
                .isEqualTo(placed("q", fullPath, allWeights).get("metadata"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            capability: {cpu: -1}                                   | spec.capability[cpu]: -1 must be 0 or more
            deserved: {amd.com/gpu: 500m}                           | spec.deserved[amd.com/gpu]: 0.5 must be a whole number
            guarantee: {resource: {pods: '1.5'}}                    | spec.guarantee.resource[pods]: 1.5 must be a whole number
            capability: {deviceclass/gpu: 500m}                     | spec.capability[deviceclass/gpu]: 0.5 must be a whole number
            capability: {memory: 1GB}                               | spec.capability[memory]: "1GB" is not a quantity
            guarantee: {resource: {cpu: 3}}, deserved: {cpu: 2500m} | spec.guarantee.resource[cpu]: 3 must be at most spec.deserved[cpu], which is 2500m
            deserved: {memory: 1Gi}, capability: {memory: 1G}       | spec.deserved[memory]: 1Gi must be at most spec.capability[memory], which is 1G
            guarantee: {resource: {cpu: 3}}, capability: {cpu: 2}   | spec.guarantee.resource[cpu]: 3 must be at most spec.capability[cpu]
            """)
    void anInvalidAmountIsNamed(String spec, String error) {
        assertOnly(check(creating(object("q", spec))).errors(), error);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "guarantee: {resource: {cpu: 2}}",
                "capability: {cpu: 500m, amd.com/gpu: 2000m, hugepages-2Mi: 1Gi}",
                "capability: {memory: 100Ei, amd.com/gpu: 0}",
                "capability: {deviceclass/gpu.nvidia.com: 8, cores.deviceclass/gpu: 1500m, memory.deviceclass/gpu: 80Gi}",
                "dequeueStrategy: traverse, parent: root",
                "deserved: {cpu: 8}, dequeueStrategy: fifo"
            })
    void aValidQueueIsAcceptedWithoutAWarning(String spec) {
        assertClean(check(creating(object("q", spec))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            extendClusters: [{name: a}], type: remote | not carried out in this version: extendClusters, type
            capability: {cpu: 0}                      | for no limit, leave the resource out
            capability: {deviceclass/gpu: 0}          | for no limit, leave the resource out
            capability: {gpu: 1}                      | such as nvidia.com/gpu
            capability: {cpus: 8}                     | did you mean "cpu"?
            capability: {memory: 512m}                | did you mean 512Mi?
            """)
    void aLikelyMistakeIsAcceptedWithAWarning(String spec, String warning) {
        ValidationResult result = check(creating(object("q", spec)));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).singleElement().asString().endsWith(warning);
    }

    @ParameterizedTest
    @CsvSource({
        "0, true",
        "2147483647, true",
        "2147483648, false",
        "-1, false",
        "1.5, false",
        "'', false",
        "many, false"
    })
    void theLimitOnRunningJobsIsACount(String limit, boolean allowed) {
        ObjectNode queue = annotated(object("q", ""), Keys.MAX_RUNNING_JOBS, limit);

        assertThat(check(creating(queue)).errors())
                .hasSize(allowed ? 0 : 1)
                .allMatch(error -> error.endsWith("must be a whole number from 0 to 2147483647"));
        assertClean(check(updating(queue, with(queue, "/spec/weight", "2"))));
    }

    @Test
    void reclaimableNeedsNoWarning() {
        assertClean(
                QueueDefaults.apply(creating(object("q", "reclaimable: true"))).result());
    }

    @Test
    void theBuiltInQueuesCanBeCreatedInEitherOrder() {
        for (ObjectNode queue : List.of(object("root", "reclaimable: false"), object("default", "parent: root"))) {
            assertClean(QueueRules.check(creating(queue), new QueueSnapshot(List.of()), POD_COUNT_UNKNOWN, SETTINGS));
        }
    }

    @Test
    void rootHasNoParent() {
        assertOnly(
                check(creating(object("root", "parent: default"))).errors(),
                "spec.parent: \"default\" must be left out");
    }

    @Test
    void rootsResourcesAreFixedUnlessTheProtectionIsOff() {
        ObjectNode root = object("root", "capability: {cpu: 1}");
        AdmissionRequest change = updating(root, object("root", "capability: {cpu: 2}"));

        assertClean(check(updating(root, object("root", "capability: {cpu: 1000m}, weight: 2"))));
        assertOnly(check(change).errors(), "spec.capability: cannot change on root");
        assertClean(QueueRules.check(
                change, queues(), POD_COUNT_UNKNOWN, new AdmissionSettings(List.of("volcano"), 5, false, true)));
    }

    @Test
    void aQueueStartsOpenOrClosedButIsEditedInAnyState() {
        ObjectNode closing = with(object("q", ""), "/status/state", "Closing");

        assertOnly(check(creating(closing)).errors(), "status.state: \"Closing\" is not one of Open, Closed");
        assertClean(check(updating(closing, with(closing, "/spec/weight", "2"))));
    }

    @ParameterizedTest
    @CsvSource({
        "root/a, 1/2.5, true",
        "root/a, 1, false",
        "root/a, 1/0, false",
        "root/a, 1/-2, false",
        "root/a, 1/NaN, false",
        "root, '', false"
    })
    void eachPartOfAHierarchyHasAPositiveWeight(String path, String weights, boolean allowed) {
        assertThat(check(creating(placed("q", path, weights))).allowed()).isEqualTo(allowed);
    }

    @Test
    void noQueueMayLieBelowANewHierarchyPath() {
        ObjectNode below = placed("prod", "root/eng/prod", "1/1/1");

        assertThat(check(creating(placed("q", "root/eng", "1/1")), below).errors())
                .singleElement()
                .asString()
                .endsWith("lie below it: prod");
        assertThat(check(creating(placed("q", "root/en", "1/1")), below).errors())
                .isEmpty();
    }

    @Test
    void aQueueIsDeletedOnlyWhenNothingNeedsIt() {
        ObjectNode queue = object("q", "");

        assertClean(check(deleting(with(queue, "/status/allocated/pods", "'0'"))));
        assertOnly(check(deleting(object("default", ""))).errors(), "metadata.name: queue \"default\" is built in");
        assertOnly(
                check(deleting(queue), object("c", "parent: q")).errors(),
                "metadata.name: queue \"q\" has child queues");
    }

    @Test
    void aBusyQueueIsKeptUnlessTheCheckIsOff() {
        AdmissionRequest deletion = deleting(with(object("q", ""), "/status/allocated/pods", "3"));

        assertOnly(check(deletion).errors(), "status.allocated.pods: queue \"q\" still runs 3");
        assertClean(QueueRules.check(
                deletion, queues(), POD_COUNT_UNKNOWN, new AdmissionSettings(List.of("volcano"), 5, true, false)));
    }

    @Test
    void aPodCountOverridesAStatusThatLags() {
        ObjectNode busy = with(object("q", ""), "/status/allocated/pods", "2");

        assertClean(QueueRules.check(deleting(busy), queues(busy), _ -> OptionalInt.of(0), SETTINGS));
        assertClean(QueueRules.check(
                creating(object("child", "parent: q")), queues(busy), _ -> OptionalInt.of(0), SETTINGS));
        assertOnly(
                QueueRules.check(deleting(object("q", "")), queues(), _ -> OptionalInt.of(3), SETTINGS)
                        .errors(),
                "metadata.name: queue \"q\" still runs 3 pod(s)");
    }

    @Test
    void withoutACountTheLatestStatusDecides() {
        ObjectNode busy = with(object("q", ""), "/status/allocated/pods", "2");

        assertClean(QueueRules.check(deleting(busy), queues(object("q", "")), POD_COUNT_UNKNOWN, SETTINGS));
    }
}
