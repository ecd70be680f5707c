package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.WireValues;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Compares Merapi with the real kube-scheduler on random pods and clusters. Merapi must bind a pod exactly when
 * kube-scheduler finds a feasible node, and only to a feasible node. {@code -Ddifferential.seed=N} generates other
 * cases, and {@code -Ddifferential.cases=spread-7,mixed-12} runs only the named ones.
 */
@EndToEnd(without = Component.SCHEDULER)
class DifferentialTest {
    private static final long SEED = Long.getLong("differential.seed", 1);
    private static final String SELECTED_CASES = System.getProperty("differential.cases", "");

    /** If a rule has not decided enough cases after this many, its generator is too weak, and the test fails. */
    private static final int MAX_CASES_PER_RULE = 15 * ComparisonSummary.REQUIRED_CASES;

    /** kube-scheduler tries each pod on every node of its batch, so large batches cost more than they save. */
    private static final int MAX_BATCH_SIZE_PER_RULE = 25;

    /** There are few such rules, so one larger batch is quicker than starting the schedulers again. */
    private static final int MAX_BATCH_SIZE_PER_GATED_RULE = 70;

    private final Cluster cluster;
    private final CaseNamespaces namespaces;
    private final ComparisonSummary summary = new ComparisonSummary();

    DifferentialTest(Cluster cluster) {
        this.cluster = cluster;
        this.namespaces = CaseNamespaces.create(cluster);
    }

    @Test
    void merapiAndKubeSchedulerAgree() throws IOException {
        compare(FilterRule.DEFAULT, "", MAX_BATCH_SIZE_PER_RULE);
    }

    /** A test of its own, because with these gates kube-scheduler 1.34 crashes on some of the other cases. */
    @Test
    void theyAgreeOnSharedPartitionedAndTaintedDevices() throws IOException {
        compare(FilterRule.GATED, FilterRule.FEATURE_GATES, MAX_BATCH_SIZE_PER_GATED_RULE);
    }

    private void compare(List<FilterRule> rules, String featureGates, int batchSizePerRule) throws IOException {
        List<GeneratedCase> selected = WireValues.splitList(SELECTED_CASES, ",").stream()
                .map(this::named)
                .filter(each -> rules.contains(each.rule()))
                .toList();
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN);
        try (var comparison = new SchedulerComparison(cluster, featureGates)) {
            if (SELECTED_CASES.isEmpty()) {
                for (List<GeneratedCase> batch = nextBatch(rules, batchSizePerRule);
                        !batch.isEmpty();
                        batch = nextBatch(rules, batchSizePerRule)) {
                    summary.add(comparison.run(batch));
                }
            } else if (!selected.isEmpty()) {
                summary.add(comparison.run(selected));
            }
        } finally {
            System.out.println(summary);
        }
        summary.assertAgreement();
        if (SELECTED_CASES.isEmpty()) {
            assertThat(rules)
                    .as("rules that decide %d cases each way, with seed %d", ComparisonSummary.REQUIRED_CASES, SEED)
                    .allMatch(rule -> summary.missingCases(rule) == 0);
        }
    }

    /**
     * Generates more cases for the rules that have not decided enough. About one case in three has the rarer of the two
     * outcomes.
     */
    private List<GeneratedCase> nextBatch(List<FilterRule> rules, int batchSizePerRule) {
        var batch = new ArrayList<GeneratedCase>();
        for (FilterRule rule : rules) {
            int first = summary.cases(rule);
            if (summary.missingCases(rule) > 0 && first < MAX_CASES_PER_RULE) {
                int count = Math.min(batchSizePerRule, 3 * summary.missingCases(rule) + 8);
                IntStream.range(first, first + count)
                        .forEach(number -> batch.add(GeneratedCase.generate(SEED, rule, number, namespaces)));
            }
        }
        return batch;
    }

    private GeneratedCase named(String name) {
        FilterRule rule = Arrays.stream(FilterRule.values())
                .filter(each -> name.matches(each + "-\\d{1,6}"))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("\"%s\" is no case: give one of %s and a number, as in spread-7"
                                .formatted(name, List.of(FilterRule.values()))));
        return GeneratedCase.generate(
                SEED, rule, Integer.parseInt(name.substring(name.lastIndexOf('-') + 1)), namespaces);
    }
}
