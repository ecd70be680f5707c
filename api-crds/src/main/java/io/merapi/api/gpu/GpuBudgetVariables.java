package io.merapi.api.gpu;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.merapi.api.Keys;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Set;

/** The two environment variables that tell a container how much of its GPU's memory it may use. */
public final class GpuBudgetVariables {
    public static final Set<String> NAMES = Set.of(Keys.GPU_MEMORY_VARIABLE, Keys.GPU_MEMORY_FRACTION_VARIABLE);

    /** Rounds down, so that a program that goes by the fraction stays within the budget. */
    private static final MathContext FRACTION_DIGITS = new MathContext(4, RoundingMode.DOWN);

    private GpuBudgetVariables() {}

    /**
     * Puts them first, because a variable can refer only to earlier ones. The container's own values are removed,
     * because the scheduler books what the variable says.
     */
    static void set(ArrayNode env, long budget, ResolvedGpuKind kind) {
        env.removeIf(variable -> NAMES.contains(variable.path("name").asText()));
        env.insertObject(0).put("name", Keys.GPU_MEMORY_FRACTION_VARIABLE).put("value", fraction(budget, kind));
        if (budget > 0) {
            env.insertObject(0).put("name", Keys.GPU_MEMORY_VARIABLE).put("value", Long.toString(budget));
        }
    }

    private static String fraction(long budget, ResolvedGpuKind kind) {
        boolean known = budget > 0 && kind.memory() > 0;
        return BigDecimal.valueOf(known ? budget : 1)
                .divide(BigDecimal.valueOf(known ? kind.memory() : kind.sharedBy()), FRACTION_DIGITS)
                .min(BigDecimal.ONE)
                .stripTrailingZeros()
                .toPlainString();
    }
}
