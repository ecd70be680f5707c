package io.merapi.e2e.differential;

/**
 * The nodes that kube-scheduler found feasible for a case and for its variant, and what Merapi did with the case's pod.
 */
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

    /**
     * Whether the rule under test rejected every node: kube-scheduler's message names it, and the variant has a
     * feasible node.
     */
    boolean rejectedByItsRule() {
        return expected.nodes().isEmpty()
                && !expectedForVariant.nodes().isEmpty()
                && testCase.rule().isNamedIn(expected.message());
    }

    /** Whether some node is feasible, and the rule under test changed the number of feasible nodes. */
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
