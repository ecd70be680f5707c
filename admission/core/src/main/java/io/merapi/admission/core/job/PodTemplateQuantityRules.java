package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.ResourceListRules;
import io.merapi.api.resources.Quantities;
import java.util.Map;
import java.util.Set;

/**
 * Validates the quantities in a pod template before its dry run. The API server rejects a malformed quantity without
 * naming the field, and accepts one that overflows.
 */
final class PodTemplateQuantityRules {
    private static final Set<String> RESOURCE_LISTS = Set.of("requests", "limits");
    private static final Map<String, String> QUANTITY_FIELD_BY_PARENT =
            Map.of("emptyDir", "sizeLimit", "resourceFieldRef", "divisor");

    private PodTemplateQuantityRules() {}

    /** Returns whether every quantity is well formed and fits in a long. */
    static boolean areValid(FieldPath field, JsonNode template, ValidationResult result) {
        return areValidUnder(field.at("spec"), template.path("spec"), result);
    }

    private static boolean areValidUnder(FieldPath field, JsonNode node, ValidationResult result) {
        boolean valid = true;
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            valid &= areValidUnder(field.at(i), node.get(i), result);
        }
        boolean amounts = field.name().equals("overhead")
                || (RESOURCE_LISTS.contains(field.name())
                        && field.parent().name().equals("resources"));
        for (Map.Entry<String, JsonNode> entry : node.properties()) {
            String name = entry.getKey();
            if (amounts || name.equals(QUANTITY_FIELD_BY_PARENT.get(field.name()))) {
                valid &= isCountable(amounts ? field.key(name) : field.at(name), entry.getValue(), result);
            } else {
                valid &= areValidUnder(field.at(name), entry.getValue(), result);
            }
        }
        return valid;
    }

    private static boolean isCountable(FieldPath field, JsonNode quantity, ValidationResult result) {
        try {
            ResourceListRules.parse(quantity.asText("0"));
            Quantities.amount(field.name(), new Quantity(quantity.asText("0"), ""));
            return true;
        } catch (IllegalArgumentException e) {
            result.deny(field, MessageText.reason(e));
            return false;
        }
    }
}
