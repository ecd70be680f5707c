package io.merapi.admission.core.hypernode;

import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.ValidationResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HyperNodeRulesTest {
    private static ObjectNode hyperNode(String members) {
        return object("rack-1", "tier: 1, members: [" + members + "]");
    }

    private static ValidationResult check(String members) {
        return HyperNodeRules.check(creating(hyperNode(members)));
    }

    @Test
    void aValidHyperNodeIsAcceptedWithoutAWarning() {
        assertClean(check("""
    {type: Node, selector: {exactMatch: {name: rack-1}}}, {type: Node, selector: {regexMatch: {pattern: 'rack-[0-9]'}}},
    {type: HyperNode, selector: {regexMatch: {pattern: '^shelf'}}},
    {type: Node, selector: {labelMatch: {matchExpressions: [{key: a, operator: Exists}, {key: b, operator: NotIn, values: [c]}]}}}"""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        ~~                                                   | spec.members: is empty
        {selector: {}}                                       | spec.members[0].selector: has 0 of exactMatch
        {selector: {exactMatch: {name: a}, labelMatch: {}}}  | spec.members[0].selector: has 2 of exactMatch
        {selector: {regexMatch: {pattern: 'a[0-'}}}          | spec.members[0].selector.regexMatch.pattern: "a[0-" is not an RE2 pattern: missing closing ]
        {selector: {regexMatch: {pattern: '(?!a)'}}}         | spec.members[0].selector.regexMatch.pattern: "(?!a)" is not an RE2 pattern
        {selector: {regexMatch: {pattern: '(a{999}){999}'}}} | spec.members[0].selector.regexMatch.pattern: "(a{999}){999}" is not an RE2 pattern: it repeats
        """)
    void anInvalidSelectorIsDeniedUnlessItWasAlreadyStored(String members, String error) {
        assertOnly(check(members).errors(), error);
        assertClean(HyperNodeRules.check(updating(hyperNode(members), with(hyperNode(members), "/spec/tier", "2"))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {type: Node}                                                     | selector: is not set
        {type: Node, selector: {labelMatch: {}}}                         | labelMatch: is empty
        {type: HyperNode, selector: {labelMatch: {matchLabels: {a: b}}}} | labelMatch: selects only nodes
        {type: HyperNode, selector: {exactMatch: {name: rack-1}}}        | names this HyperNode
        {type: HyperNode, selector: {regexMatch: {pattern: rack}}}       | also matches this HyperNode
        {type: Node, selector: {exactMatch: {name: a}}}, {type: Node, selector: {exactMatch: {name: a}}} | members[1].selector.exactMatch.name: "a" is already a member
        {type: Node, selector: {labelMatch: {matchExpressions: [{key: a, operator: in, values: [b]}]}}}     | did you mean "In"?
        {type: Node, selector: {labelMatch: {matchExpressions: [{key: a, operator: In}]}}}                  | In needs at least one value
        {type: Node, selector: {labelMatch: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}}} | Exists ignores values
        """)
    void aLikelyMistakeIsAcceptedWithAWarning(String members, String warning) {
        assertThat(check(members).errors()).isEmpty();
        assertThat(check(members).warnings()).singleElement().asString().contains(warning);
    }
}
