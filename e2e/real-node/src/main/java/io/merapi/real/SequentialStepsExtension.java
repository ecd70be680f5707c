package io.merapi.real;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestWatcher;

/**
 * A JUnit extension for tests that each build on the one before. After the first failure it prints the state of the
 * cluster, and skips the remaining tests.
 */
final class SequentialStepsExtension implements ExecutionCondition, BeforeEachCallback, TestWatcher {
    private final Supplier<String> clusterDescription;
    private long startedAt;
    private boolean failed;

    SequentialStepsExtension(Supplier<String> clusterDescription) {
        this.clusterDescription = clusterDescription;
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        return failed
                ? ConditionEvaluationResult.disabled("an earlier step failed")
                : ConditionEvaluationResult.enabled("all is well so far");
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        startedAt = System.nanoTime();
    }

    @Override
    public void testSuccessful(ExtensionContext context) {
        System.out.printf("%4d s  %s%n", (System.nanoTime() - startedAt) / 1_000_000_000, context.getDisplayName());
    }

    @Override
    public void testFailed(ExtensionContext context, @Nullable Throwable cause) {
        failed = true;
        System.out.println("The cluster when " + context.getDisplayName() + " failed:\n" + clusterDescription.get());
    }
}
