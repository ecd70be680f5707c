package io.merapi.scheduler.prebind.dra.cel;

import dev.cel.common.ast.CelExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Limits the cost of one CEL evaluation. It charges for each step and for the size of each result, and throws when the
 * limit is passed.
 */
final class CelCostLimiter implements CelEvaluationListener {
    /**
     * Far above what a practical selector needs. It is far below Kubernetes' limit, because the one scheduling thread
     * evaluates a selector for every device.
     */
    static final int MAX_STEPS = 10_000;

    /**
     * Longer strings are rejected. A step is charged only after it has run, and a step such as {@code replace} can
     * square the length of its input.
     */
    private static final int MAX_TEXT_LENGTH = 2_048;

    /** A unit of cost is one character, or one element of a list or a map. */
    private static final int UNITS_PER_STEP = 10;

    /** CEL passes a function only its arguments, so the function finds the current limiter here. */
    private static final ThreadLocal<CelCostLimiter> CURRENT = new ThreadLocal<>();

    private long spent;

    private CelCostLimiter() {}

    static CelCostLimiter start() {
        CURRENT.set(new CelCostLimiter());
        return current();
    }

    static CelCostLimiter current() {
        return CURRENT.get();
    }

    boolean isOverLimit() {
        return spent > (long) MAX_STEPS * UNITS_PER_STEP;
    }

    @Override
    public void callback(CelExpr step, Object result) {
        charge(UNITS_PER_STEP * (1L + (result instanceof Collection<?> items ? items.size() : 0)));
        chargeForSize(result);
    }

    /**
     * Charges for nested values too. A list that holds another list twice is cheap to create, but costs twice as much
     * to compare or print.
     */
    private void chargeForSize(@Nullable Object value) {
        charge(1);
        switch (value) {
            case String text -> chargeForText(text.length());
            case CelByteString bytes -> chargeForText(bytes.size());
            case CelSemver semver -> chargeForText(semver.version().toString().length());
            case CelSelectorCompiler.ValuesByDomain _ -> {}
            case Collection<?> items -> items.forEach(this::chargeForSize);
            case Map<?, ?> entries ->
                entries.forEach((key, item) -> {
                    chargeForSize(key);
                    chargeForSize(item);
                });
            case Optional<?> optional -> optional.ifPresent(this::chargeForSize);
            case null, default -> {}
        }
    }

    private void chargeForText(int length) {
        charge(length > MAX_TEXT_LENGTH ? Integer.MAX_VALUE : length);
    }

    void charge(long units) {
        spent += units;
        if (isOverLimit()) {
            throw new IllegalStateException("over the cost limit");
        }
    }
}
