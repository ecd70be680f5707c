package io.merapi.scheduler.prebind.dra.cel;

import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.BOOL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.GLOBAL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.MEMBER;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.DOUBLE;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.INT;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.STRING;

import dev.cel.common.types.OpaqueType;
import io.merapi.api.resources.Quantities;
import java.math.BigDecimal;

/** Kubernetes' quantity type in CEL. Equal amounts are equal however they were spelled. */
record CelQuantity(BigDecimal amount) implements Comparable<CelQuantity> {
    CelQuantity {
        amount = amount.stripTrailingZeros();
    }

    static CelQuantity parse(String text) {
        return new CelQuantity(Quantities.parse(text));
    }

    @Override
    public int compareTo(CelQuantity other) {
        return amount.compareTo(other.amount);
    }

    static void define(CelFunctions functions) {
        var type = new CelFunctions.CelAndJavaType<>(OpaqueType.create("kubernetes.Quantity"), CelQuantity.class);
        functions.add(GLOBAL, "quantity", STRING, type, CelQuantity::parse);
        functions.add(GLOBAL, "isQuantity", STRING, BOOL, text -> CelFunctions.succeeds(() -> parse(text)));
        functions.add(GLOBAL, "sign", type, INT, quantity -> (long) quantity.amount.signum());
        functions.add(MEMBER, "isInteger", type, BOOL, quantity -> CelFunctions.succeeds(quantity::asInteger));
        functions.add(MEMBER, "asInteger", type, INT, CelQuantity::asInteger);
        functions.add(MEMBER, "asApproximateFloat", type, DOUBLE, quantity -> quantity.amount.doubleValue());
        functions.add(MEMBER, "add", type, type, type, (a, b) -> new CelQuantity(a.amount.add(b.amount)));
        functions.add(MEMBER, "add", type, INT, type, (a, b) -> new CelQuantity(a.amount.add(BigDecimal.valueOf(b))));
        functions.add(MEMBER, "sub", type, type, type, (a, b) -> new CelQuantity(a.amount.subtract(b.amount)));
        functions.add(
                MEMBER, "sub", type, INT, type, (a, b) -> new CelQuantity(a.amount.subtract(BigDecimal.valueOf(b))));
        functions.addOrder(type);
    }

    private long asInteger() {
        try {
            return amount.longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("quantity " + amount + " is not a 64-bit integer");
        }
    }
}
