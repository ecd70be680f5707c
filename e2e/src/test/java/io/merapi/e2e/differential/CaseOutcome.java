package io.merapi.e2e.differential;

/** What kube-scheduler ruled on a case and on its contrast, and what Merapi did. */
record CaseOutcome(
        GeneratedCase testCase,
        FeasibleNodesRecorder.FeasibleNodes expected,
        FeasibleNodesRecorder.FeasibleNodes expectedForVariant,
        PodSchedulingStatus actual) {
    boolean agrees() {
        return actual.isBound()
                ? expected.nodes().contains(actual.node())
                : expected.nodes().isEmpty() && actual.isUnschedulableAfter(expected);
    }

    /** No node will do, kube-scheduler names the rule, and without it one would. */
    boolean rejectedByItsRule() {
        return expected.nodes().isEmpty()
                && !expectedForVariant.nodes().isEmpty()
                && testCase.rule().isNamedIn(expected.message());
    }

    /** Some node will do, and the rule has a say in which. */
    boolean acceptedByItsRule() {
        return !expected.nodes().isEmpty()
                && expected.nodes().size() != expectedForVariant.nodes().size();
    }

    String describeDecisions() {
        String merapi = actual.isBound()
                ? "bound it to " + actual.node()
                : actual.message().equals(expected.message())
                        ? "said nothing"
                        : "left it as " + actual.reason() + ": " + actual.message();
        return "-Ddifferential.seed=%d -Ddifferential.cases=%s\n  kube-scheduler %s\n  Merapi %s"
                .formatted(
                        testCase.seed(),
                        testCase.name(),
                        expected.nodes().isEmpty()
                                ? "refuses it: " + expected.message()
                                : "accepts " + expected.nodes(),
                        merapi);
    }
}
