package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Predicate;

/** Collects the outcomes, and counts for each rule how many cases it decided. */
final class ComparisonSummary {
    /** Each rule must decide this many cases with a feasible node, and this many without one. */
    static final int REQUIRED_CASES = Integer.getInteger("differential.decided", 20);

    private static final int SHOWN_IN_FULL = 10;

    private final List<CaseOutcome> outcomes = new ArrayList<>();

    void add(List<CaseOutcome> more) {
        outcomes.addAll(more);
    }

    int cases(FilterRule rule) {
        return count(rule, _ -> true);
    }

    /** How many more cases the rule must decide, for the outcome of which it has fewer. */
    int missingCases(FilterRule rule) {
        return Math.max(
                0,
                REQUIRED_CASES
                        - Math.min(
                                count(rule, CaseOutcome::acceptedByItsRule),
                                count(rule, CaseOutcome::rejectedByItsRule)));
    }

    private int count(FilterRule rule, Predicate<CaseOutcome> test) {
        return (int) outcomes.stream()
                .filter(outcome -> outcome.testCase().rule() == rule)
                .filter(test)
                .count();
    }

    void assertAgreement() {
        List<CaseOutcome> disagreements =
                outcomes.stream().filter(outcome -> !outcome.agrees()).toList();
        var report = new StringJoiner("\n\n");
        for (int index = 0; index < disagreements.size(); index++) {
            CaseOutcome outcome = disagreements.get(index);
            report.add(outcome.describeDecisions()
                    + (index < SHOWN_IN_FULL ? "\n" + outcome.testCase().describe() : ""));
        }
        assertThat(disagreements)
                .withFailMessage(
                        "The schedulers disagree on %d of %d cases.\n\n%s",
                        disagreements.size(), outcomes.size(), report)
                .isEmpty();
    }

    @Override
    public String toString() {
        var table = new StringJoiner("\n").add("rule            cases accepted refused disputed");
        for (FilterRule rule : outcomes.stream()
                .map(outcome -> outcome.testCase().rule())
                .distinct()
                .sorted()
                .toList()) {
            table.add("%-15s %5d %8d %7d %8d"
                    .formatted(
                            rule,
                            cases(rule),
                            count(rule, CaseOutcome::acceptedByItsRule),
                            count(rule, CaseOutcome::rejectedByItsRule),
                            count(rule, outcome -> !outcome.agrees())));
        }
        return table.toString();
    }
}
