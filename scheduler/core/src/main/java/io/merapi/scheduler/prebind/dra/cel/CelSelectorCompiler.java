package io.merapi.scheduler.prebind.dra.cel;

import static java.util.Objects.requireNonNullElse;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.checker.CelStandardDeclarations;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.CelValidationResult;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelStandardFunctions;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import java.util.AbstractMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Compiles device selectors, with the CEL environment that Kubernetes gives them. */
final class CelSelectorCompiler {
    /** Kubernetes' own limit. */
    private static final int MAX_EXPRESSION_LENGTH = 10 * 1024;

    /** Each map with a computed key can double the size of a type, and type checking has no cost limit. */
    private static final int MAX_COMPUTED_MAPS = 8;

    private static final int MAX_CAUSE_LENGTH = 200;

    private final Cel cel;

    CelSelectorCompiler() {
        CelBuilder builder = CelFactory.plannerCelBuilder()
                .setOptions(CelOptions.current()
                        .enableHeterogeneousNumericComparisons(true)
                        .maxExpressionCodePointSize(MAX_EXPRESSION_LENGTH)
                        .comprehensionMaxIterations(CelCostLimiter.MAX_STEPS)
                        .build())
                .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
                .addVar("device", MapType.create(SimpleType.STRING, SimpleType.DYN))
                .addCompilerLibraries(
                        CelExtensions.bindings(),
                        CelExtensions.optional(),
                        CelExtensions.strings(),
                        CelExtensions.sets(),
                        CelExtensions.comprehensions())
                .addRuntimeLibraries(
                        CelExtensions.optional(),
                        CelExtensions.strings(),
                        CelExtensions.sets(),
                        CelExtensions.comprehensions());
        var functions = new CelFunctions();
        CelQuantity.define(functions);
        CelSemver.define(functions);
        CelRegex.define(functions);
        functions.addTo(builder);
        cel = builder.setStandardDeclarations(CelStandardDeclarations.newBuilder()
                        .excludeFunctions(CelStandardDeclarations.StandardFunction.MATCHES)
                        .build())
                .setStandardFunctions(CelStandardFunctions.newBuilder()
                        .excludeFunctions(CelStandardFunctions.StandardFunction.MATCHES)
                        .build())
                .build();
    }

    CompiledSelectorCache.CompiledSelector compile(String expression) {
        CelValidationResult parsed = cel.parse(expression);
        try {
            if (computedMaps(parsed.getAst()) > MAX_COMPUTED_MAPS) {
                return new CompiledSelectorCache.InvalidSelector(
                        "builds more than " + MAX_COMPUTED_MAPS + " maps whose keys are not constants", true);
            }
            return new CelProgram(cel.createProgram(cel.check(parsed.getAst()).getAst()));
        } catch (CelValidationException e) {
            // The API server has validated the selector. If it parses and still fails here, it uses a function that
            // this scheduler lacks.
            return new CompiledSelectorCache.InvalidSelector(
                    "does not compile: " + brief(e.getErrors().getFirst().getMessage()), !parsed.hasError());
        } catch (CelEvaluationException | RuntimeException e) {
            return new CompiledSelectorCache.InvalidSelector("does not compile: " + cause(e), true);
        }
    }

    private static long computedMaps(CelAbstractSyntaxTree tree) {
        return CelNavigableAst.fromAst(tree)
                .getRoot()
                .allNodes()
                .filter(node -> node.getKind() == CelExpr.ExprKind.Kind.MAP
                        && node.expr().map().entries().stream()
                                .anyMatch(entry -> entry.key().getKind() != CelExpr.ExprKind.Kind.CONSTANT))
                .count();
    }

    /** A selector that compiled. */
    record CelProgram(CelRuntime.Program program) implements CompiledSelectorCache.CompiledSelector {
        @Override
        public SelectorResult test(DeviceFacts device) {
            CelCostLimiter meter = CelCostLimiter.start();
            try {
                Object result = program.trace(Map.of("device", variable(device)), meter);
                if (result instanceof Boolean matches) {
                    return matches ? SelectorResult.MATCH : SelectorResult.NO_MATCH;
                }
                return SelectorResult.failed("gives neither true nor false");
            } catch (CelEvaluationException | RuntimeException e) {
                return SelectorResult.failed(meter.isOverLimit() ? "takes too many steps" : "fails: " + cause(e));
            }
        }
    }

    private static Map<String, Object> variable(DeviceFacts device) {
        var attributes = new ValuesByDomain();
        new TreeMap<>(device.attributes())
                .forEach((name, value) -> attributes.add(
                        name,
                        switch (value) {
                            case DeviceFacts.VersionText version -> CelSemver.parse(version.text());
                            case DeviceFacts.UnknownAttributeType _ ->
                                throw new IllegalArgumentException("attribute " + name + " is of an unknown type");
                            default -> value;
                        }));
        var capacity = new ValuesByDomain();
        new TreeMap<>(device.capacity()).forEach((name, amount) -> capacity.add(name, new CelQuantity(amount.value())));
        return new TreeMap<>(Map.of(
                "driver",
                device.id().driver(),
                "attributes",
                attributes,
                "capacity",
                capacity,
                "allowMultipleAllocations",
                device.allowsMultipleAllocations()));
    }

    /**
     * A device's attributes or capacities, by domain and name. As in Kubernetes, an unknown domain gives an empty map.
     */
    static final class ValuesByDomain extends AbstractMap<String, Map<String, Object>> {
        private final Map<String, Map<String, Object>> known = new LinkedHashMap<>();

        void add(String qualifiedName, Object value) {
            int slash = qualifiedName.indexOf('/');
            known.computeIfAbsent(qualifiedName.substring(0, slash), _ -> new LinkedHashMap<>())
                    .put(qualifiedName.substring(slash + 1), value);
        }

        @Override
        public Map<String, Object> get(Object domain) {
            return known.getOrDefault(domain, Map.of());
        }

        @Override
        public boolean containsKey(Object domain) {
            return true;
        }

        @Override
        public Set<Entry<String, Map<String, Object>>> entrySet() {
            return known.entrySet();
        }
    }

    private static String cause(Throwable failure) {
        return failure.getCause() != null
                ? cause(failure.getCause())
                : brief(requireNonNullElse(failure.getMessage(), failure.toString()));
    }

    private static String brief(String message) {
        return WireValues.truncate(
                message.lines()
                        .findFirst()
                        .orElse("")
                        .replace(" (in container '')", "")
                        .replaceFirst("\\.$", ""),
                MAX_CAUSE_LENGTH);
    }
}
