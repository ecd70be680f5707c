package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Predicate;

/** The outcomes so far, and what they prove of each rule. */
final class Tally {
    /** How many cases each rule must decide, each way. */
    static final int ENOUGH = Integer.getInteger("differential.decided", 20);

    private static final int SHOWN_IN_FULL = 10;

    private final List<Outcome> outcomes = new ArrayList<>();

    void add(List<Outcome> more) {
        outcomes.addAll(more);
    }

    int cases(Rule rule) {
        return count(rule, _ -> true);
    }

    /** How many more it must decide, in the way in which it has decided fewer. */
    int shortfall(Rule rule) {
        return Math.max(
                0, ENOUGH - Math.min(count(rule, Outcome::acceptedByItsRule), count(rule, Outcome::refusedByItsRule)));
    }

    private int count(Rule rule, Predicate<Outcome> test) {
        return (int) outcomes.stream()
                .filter(outcome -> outcome.subject().rule() == rule)
                .filter(test)
                .count();
    }

    void assertAgreement() {
        List<Outcome> disputed =
                outcomes.stream().filter(outcome -> !outcome.agrees()).toList();
        var report = new StringJoiner("\n\n");
        for (int index = 0; index < disputed.size(); index++) {
            Outcome outcome = disputed.get(index);
            report.add(outcome.verdicts()
                    + (index < SHOWN_IN_FULL ? "\n" + outcome.subject().describe() : ""));
        }
        assertThat(disputed)
                .withFailMessage(
                        "The schedulers disagree on %d of %d cases.\n\n%s", disputed.size(), outcomes.size(), report)
                .isEmpty();
    }

    @Override
    public String toString() {
        var table = new StringJoiner("\n").add("rule            cases accepted refused disputed");
        for (Rule rule : Rule.values()) {
            table.add("%-15s %5d %8d %7d %8d"
                    .formatted(
                            rule,
                            cases(rule),
                            count(rule, Outcome::acceptedByItsRule),
                            count(rule, Outcome::refusedByItsRule),
                            count(rule, outcome -> !outcome.agrees())));
        }
        return table.toString();
    }
}
