package io.merapi.scheduler.prebind.dra.cel;

import dev.cel.common.ast.CelExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Charges an evaluation for each step and for the size of what it made, and stops one that overspends. */
final class CelCostLimiter implements CelEvaluationListener {
    /** Far above any practical selector, and far below Kubernetes' limit, since one thread evaluates it for every device. */
    static final int MAX_STEPS = 10_000;

    /** A step is charged only when it is over, and one such as replace can square the length of what it is given. */
    private static final int MAX_TEXT_LENGTH = 2_048;

    /** Costs are counted in these: a character, or a part of a list or a map. */
    private static final int UNITS_PER_STEP = 10;

    /** How a function finds the meter of the evaluation that calls it: CEL hands it only its arguments. */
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

    /** To the bottom: a list that holds another twice costs little to make, and twice as much to compare or print. */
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
