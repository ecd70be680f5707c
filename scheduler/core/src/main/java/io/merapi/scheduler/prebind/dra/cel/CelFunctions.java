package io.merapi.scheduler.prebind.dra.cel;

import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.CelType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Collects custom CEL functions, so that each overload's declaration and implementation are given together. */
final class CelFunctions {
    /** A type in CEL and in Java. */
    record CelAndJavaType<T>(CelType cel, Class<T> java) {}

    static final CelAndJavaType<String> STRING = new CelAndJavaType<>(SimpleType.STRING, String.class);
    static final CelAndJavaType<Long> INT = new CelAndJavaType<>(SimpleType.INT, Long.class);
    static final CelAndJavaType<Double> DOUBLE = new CelAndJavaType<>(SimpleType.DOUBLE, Double.class);
    static final CelAndJavaType<Boolean> BOOL = new CelAndJavaType<>(SimpleType.BOOL, Boolean.class);

    /** Whether a function is called as {@code f(x)} or as {@code x.f()}. */
    enum CallStyle {
        GLOBAL,
        MEMBER
    }

    /** One overload's declaration for the type checker, and its implementation. */
    private record CelOverload(CelOverloadDecl declaration, CelFunctionBinding binding) {}

    private final Map<String, List<CelOverload>> functions = new TreeMap<>();

    <A> void add(
            CallStyle callStyle,
            String name,
            CelAndJavaType<A> first,
            CelAndJavaType<?> result,
            CelFunctionOverload.Unary<A> code) {
        declare(callStyle, name, List.of(first), result.cel(), id -> CelFunctionBinding.from(id, first.java(), code));
    }

    <A, B> void add(
            CallStyle callStyle,
            String name,
            CelAndJavaType<A> first,
            CelAndJavaType<B> second,
            CelAndJavaType<?> result,
            CelFunctionOverload.Binary<A, B> code) {
        declare(
                callStyle,
                name,
                List.of(first, second),
                result.cel(),
                id -> CelFunctionBinding.from(id, first.java(), second.java(), code));
    }

    void add(
            CallStyle callStyle,
            String name,
            List<CelAndJavaType<?>> parameters,
            CelType result,
            CelFunctionOverload code) {
        List<Class<?>> classes =
                parameters.stream().<Class<?>>map(CelAndJavaType::java).toList();
        declare(callStyle, name, parameters, result, id -> CelFunctionBinding.from(id, classes, code));
    }

    private void declare(
            CallStyle callStyle,
            String name,
            List<CelAndJavaType<?>> parameters,
            CelType result,
            Function<String, CelFunctionBinding> binding) {
        List<CelType> types = parameters.stream().map(CelAndJavaType::cel).toList();
        String id = (callStyle == CallStyle.MEMBER ? "." : "")
                + name
                + types.stream().map(CelType::name).collect(Collectors.joining(", ", "(", ")"));
        functions
                .computeIfAbsent(name, _ -> new ArrayList<>())
                .add(new CelOverload(
                        callStyle == CallStyle.MEMBER
                                ? CelOverloadDecl.newMemberOverload(id, result, types)
                                : CelOverloadDecl.newGlobalOverload(id, result, types),
                        binding.apply(id)));
    }

    /** The comparisons that quantities and versions have in common. */
    <T extends Comparable<T>> void addOrder(CelAndJavaType<T> type) {
        add(CallStyle.MEMBER, "compareTo", type, type, INT, (a, b) -> (long) Integer.signum(a.compareTo(b)));
        add(CallStyle.MEMBER, "isLessThan", type, type, BOOL, (a, b) -> a.compareTo(b) < 0);
        add(CallStyle.MEMBER, "isGreaterThan", type, type, BOOL, (a, b) -> a.compareTo(b) > 0);
    }

    static boolean succeeds(Runnable conversion) {
        try {
            conversion.run();
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    void addTo(CelBuilder builder) {
        functions.forEach((name, overloads) -> builder.addFunctionDeclarations(CelFunctionDecl.newFunctionDeclaration(
                        name, overloads.stream().map(CelOverload::declaration).toList()))
                .addFunctionBindings(CelFunctionBinding.fromOverloads(
                        name, overloads.stream().map(CelOverload::binding).toList())));
    }
}
