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
 * The quantities in a pod template, which are judged before the API server sees it. That refuses a malformed one without saying
 * where it is, and lets one that overflows pass.
 */
final class PodTemplateQuantityRules {
    private static final Set<String> RESOURCE_LISTS = Set.of("requests", "limits");
    private static final Map<String, String> QUANTITY_FIELD_BY_PARENT =
            Map.of("emptyDir", "sizeLimit", "resourceFieldRef", "divisor");

    private PodTemplateQuantityRules() {}

    /** Returns whether all can be counted. */
    static boolean areValid(FieldPath fieldPath, JsonNode template, ValidationResult result) {
        return areValidUnder(fieldPath.at("spec"), template.path("spec"), result);
    }

    private static boolean areValidUnder(FieldPath fieldPath, JsonNode node, ValidationResult result) {
        boolean hold = true;
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            hold &= areValidUnder(fieldPath.at(i), node.get(i), result);
        }
        boolean amounts = fieldPath.name().equals("overhead")
                || (RESOURCE_LISTS.contains(fieldPath.name())
                        && fieldPath.parent().name().equals("resources"));
        for (Map.Entry<String, JsonNode> entry : node.properties()) {
            String name = entry.getKey();
            if (amounts || name.equals(QUANTITY_FIELD_BY_PARENT.get(fieldPath.name()))) {
                hold &= isCountable(amounts ? fieldPath.key(name) : fieldPath.at(name), entry.getValue(), result);
            } else {
                hold &= areValidUnder(fieldPath.at(name), entry.getValue(), result);
            }
        }
        return hold;
    }

    private static boolean isCountable(FieldPath fieldPath, JsonNode quantity, ValidationResult result) {
        try {
            ResourceListRules.parse(quantity.asText("0"));
            Quantities.amount(fieldPath.name(), new Quantity(quantity.asText("0"), ""));
            return true;
        } catch (IllegalArgumentException e) {
            result.deny(fieldPath, MessageText.reason(e));
            return false;
        }
    }
}
