package io.merapi.admission.core.sharedrules;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.placement.Architectures;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Warns of mistakes in the CPU architecture annotations of a Job, PodGroup or Queue. */
public final class ArchitectureWarnings {
    private static final List<String> KNOWN =
            List.of("amd64", "arm64", "arm", "386", "loong64", "ppc64le", "riscv64", "s390x", Architectures.ANY);
    private static final Map<String, String> ALIASES =
            Map.of("x86_64", "amd64", "x86-64", "amd64", "x86", "amd64", "x64", "amd64", "aarch64", "arm64");
    private static final int MAX_NAMES_REPORTED = 20;

    private ArchitectureWarnings() {}

    public static void check(JsonNode object, Predicate<FieldPath> isNew, ValidationResult result) {
        FieldPath listed = FieldPath.ANNOTATIONS.key(Keys.ARCHITECTURES);
        WireValues.splitList(isNew.test(listed) ? listed.valueIn(object).textValue() : null, ",").stream()
                .filter(name -> !KNOWN.contains(name))
                .limit(MAX_NAMES_REPORTED)
                .forEach(name -> result.warn(
                        listed,
                        MessageText.quote(name) + " is no value of " + Architectures.LABEL
                                + (ALIASES.containsKey(name)
                                        ? "; did you mean " + MessageText.quote(ALIASES.getOrDefault(name, "")) + "?"
                                        : Names.didYouMean(name, KNOWN))));
        FieldPath single = FieldPath.ANNOTATIONS.key(Keys.SINGLE_ARCHITECTURE);
        if (isNew.test(single) && single.valueIn(object).isTextual()) {
            GangAnnotationWarnings.checkBoolean(
                    Keys.SINGLE_ARCHITECTURE, single.valueIn(object).asText(), result);
        }
    }
}
