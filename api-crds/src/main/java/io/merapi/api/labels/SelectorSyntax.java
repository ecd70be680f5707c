package io.merapi.api.labels;

import static io.merapi.api.WireValues.quote;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a label selector as the API server does for its own kinds. It does not for a custom resource. */
public final class SelectorSyntax {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?");

    private SelectorSyntax() {}

    /** Gives {@code fault} the path within the selector, and the message, of everything that is wrong. */
    public static void check(LabelSelector selector, BiConsumer<String, String> fault) {
        WireValues.mapOrEmpty(selector.getAdditionalProperties())
                .keySet()
                .forEach(field -> fault.accept(
                        WireValues.truncate(field, 100), "a label selector has only matchLabels and matchExpressions"));
        WireValues.mapOrEmpty(selector.getMatchLabels()).forEach((key, value) -> {
            checkKey("matchLabels", key, fault);
            checkValue("matchLabels", value, fault);
        });
        List<LabelSelectorRequirement> expressions = selector.getMatchExpressions();
        for (int index = 0; expressions != null && index < expressions.size(); index++) {
            LabelSelectorRequirement expression = expressions.get(index);
            check(
                    "matchExpressions[" + index + "]",
                    expression == null ? new LabelSelectorRequirement() : expression,
                    fault);
        }
    }

    private static void check(String path, LabelSelectorRequirement expression, BiConsumer<String, String> fault) {
        checkKey(path + ".key", WireValues.textOr(expression.getKey(), ""), fault);
        List<String> values = expression.getValues() == null ? List.of() : expression.getValues();
        values.forEach(value -> checkValue(path + ".values", value, fault));
        String operator = WireValues.textOr(expression.getOperator(), "");
        boolean needsValues = operator.equals("In") || operator.equals("NotIn");
        if (!needsValues && !operator.equals("Exists") && !operator.equals("DoesNotExist")) {
            fault.accept(path + ".operator", "must be In, NotIn, Exists or DoesNotExist, not " + quote(operator));
        } else if (needsValues == values.isEmpty()) {
            fault.accept(path + ".values", "the operator " + operator + (needsValues ? " needs some" : " takes none"));
        }
    }

    private static void checkKey(String path, String key, BiConsumer<String, String> fault) {
        int slash = key.indexOf('/');
        if ((slash >= 0 && !Names.isSubdomain(key.substring(0, slash)))
                || !NAME.matcher(key.substring(slash + 1)).matches()) {
            fault.accept(path, quote(key) + " cannot be the key of a label");
        }
    }

    private static void checkValue(String path, @Nullable String value, BiConsumer<String, String> fault) {
        if (value == null || !(value.isEmpty() || NAME.matcher(value).matches())) {
            fault.accept(path, (value == null ? "null" : quote(value)) + " cannot be the value of a label");
        }
    }
}
