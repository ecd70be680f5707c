package io.merapi.admission.core.queue;

import static io.merapi.admission.core.AdmissionFixtures.POD_COUNT_UNKNOWN;
import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueTreeRulesTest {
    private static final ObjectNode ORG =
            object("org", "capability: {cpu: 10}, guarantee: {resource: {cpu: 6}}, deserved: {cpu: 8}");
    private static final ObjectNode TEAM =
            object("team", "parent: org, guarantee: {resource: {cpu: 4}}, deserved: {cpu: 5}");
    private static final ObjectNode SQUAD = object("squad", "parent: team, capability: {cpu: 7}");
    private static final QueueSnapshot TREE = queues(
            ORG,
            TEAM,
            SQUAD,
            with(object("busy", ""), "/status/allocated/pods", "1"),
            object("orphan", "parent: gone"),
            object("hen", "parent: egg"),
            object("egg", "parent: hen"),
            object("d1", ""),
            object("d2", "parent: d1"),
            object("d3", "parent: d2"),
            object("d4", "parent: d3"),
            object("d5", "parent: d4"));

    private static ValidationResult check(AdmissionRequest request) {
        return QueueRules.check(request, TREE, POD_COUNT_UNKNOWN, SETTINGS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parent: q                                    | spec.parent: queue "q" cannot be its own parent
            parent: teem                                 | spec.parent: queue "teem" does not exist; did you mean "team"?
            parent: orphan                               | spec.parent: the ancestor "gone" does not exist: q -> orphan -> gone
            parent: hen                                  | spec.parent: "hen" leads into a cycle: q -> hen -> egg -> hen
            parent: d5                                   | spec.parent: "d5" would put queue "q" 6 levels below root; at most 5
            parent: busy                                 | spec.parent: queue "busy" runs pods
            parent: team, capability: {cpu: 11}          | spec.capability[cpu]: 11 must be at most 10, the capability of the ancestor "org"
            parent: squad, capability: {cpu: 8}          | spec.capability[cpu]: 8 must be at most 7, the capability of the ancestor "squad"
            parent: org, guarantee: {resource: {cpu: 3}} | spec.guarantee.resource[cpu]: the children of "org" would have 7 in all; that must be at most its own guarantee, which is 6
            parent: org, deserved: {cpu: 4}              | spec.deserved[cpu]: the children of "org" would have 9 in all
            parent: org, deserved: {memory: 1Gi}         | spec.deserved[memory]: the children of "org" would have 1Gi in all; that must be at most its own deserved, which is 0
            """)
    void aNewQueueMustFitTheTree(String spec, String error) {
        ValidationResult result = check(creating(object("q", spec)));

        assertOnly(result.errors(), error);
        assertThat(result.needsFreshQueues()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "parent: d4",
                "parent: org, capability: {cpu: 10, memory: 1Ti}, guarantee: {resource: {cpu: 2}}, deserved: {cpu: 3}",
                "guarantee: {resource: {cpu: 1000}}"
            })
    void aNewQueueThatFitsIsAccepted(String spec) {
        assertThat(check(creating(object("q", spec))).errors()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /spec/parent    | squad                    | spec.parent: "squad" leads into a cycle: org -> squad -> team -> org
            /spec/guarantee | {resource: {cpu: 3}}     | spec.guarantee.resource[cpu]: the children of "org" would have 4 in all
            /spec/deserved  | {}                       | spec.deserved[cpu]: the children of "org" would have 5 in all
            """)
    void aChangeIsValidatedWithTheQueuesBelow(String pointer, String value, String error) {
        assertOnly(check(updating(ORG, with(ORG, pointer, value))).errors(), error);
    }

    @Test
    void aMoveMustNotPushDescendantsTooDeep() {
        assertOnly(
                check(updating(object("d1", ""), object("d1", "parent: org"))).errors(),
                "spec.parent: \"org\" would put queue \"d5\" 6 levels below root");
    }

    @Test
    void anOvercommittedParentDoesNotBlockAnUnrelatedResize() {
        ObjectNode greedy = with(TEAM, "/spec/deserved/cpu", "9");

        assertClean(check(updating(greedy, with(greedy, "/spec/capability", "{memory: 1Gi}"))));
    }

    @Test
    void aCapabilityCoversTheLargestBelowIt() {
        assertOnly(
                check(updating(TEAM, with(TEAM, "/spec/capability", "{cpu: 6}")))
                        .errors(),
                "spec.capability[cpu]: 6 must be at least 7, the capability of the descendant \"squad\"");
    }

    @Test
    void aResizedQueueIsCountedOnceAmongItsSiblings() {
        assertClean(check(
                updating(TEAM, with(with(TEAM, "/spec/guarantee/resource/cpu", "6"), "/spec/deserved/cpu", "8"))));
    }

    @Test
    void aQueueInAStoredCycleCanBeEditedAndFreed() {
        ObjectNode hen = object("hen", "parent: egg");

        assertClean(check(updating(hen, with(hen, "/spec/capability", "{cpu: 1}"))));
        assertClean(check(updating(hen, object("hen", "parent: root"))));
    }

    @Test
    void aTopLevelLeafIsValidatedFromTheCache() {
        assertThat(check(creating(object("q", "capability: {cpu: 1}"))).needsFreshQueues())
                .isFalse();
    }
}
