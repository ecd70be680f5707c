package io.merapi.admission.core.sharedrules;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Parses and validates resource lists, such as a queue's capability or a PodGroup's minResources. */
public final class ResourceListRules {
    private static final List<String> DIVISIBLE_RESOURCES =
            List.of(Quantities.CPU, Quantities.MEMORY, "ephemeral-storage", "storage");
    private static final Set<String> OBJECT_COUNT_RESOURCES = Set.of(
            Quantities.PODS,
            "configmaps",
            "persistentvolumeclaims",
            "replicationcontrollers",
            "resourcequotas",
            "secrets",
            "services",
            "services.loadbalancers",
            "services.nodeports");
    private static final List<String> NODE_RESOURCES =
            List.of(Quantities.CPU, Quantities.MEMORY, "ephemeral-storage", Quantities.PODS);

    private static final int MAX_RESOURCES = 1_000;

    /** This is more than a long holds, because people write amounts such as 100Ei to mean no limit. */
    private static final BigDecimal MAX_QUANTITY = Quantities.parse("1000Ei");

    private ResourceListRules() {}

    /** Returns the exact values. A malformed quantity is denied and left out, and a likely typo gets a warning. */
    public static SortedMap<String, BigDecimal> parse(
            FieldPath list, Map<String, Quantity> quantities, ValidationResult result) {
        var values = new TreeMap<String, BigDecimal>();
        if (quantities.size() > MAX_RESOURCES) {
            result.deny(list, "names " + quantities.size() + " resources; at most " + MAX_RESOURCES + " are allowed");
            return values;
        }
        quantities.forEach((resource, quantity) -> {
            if (quantity == null) {
                return;
            }
            try {
                BigDecimal value = parse(quantity.toString());
                values.put(resource, value);
                warnOfLikelyTypos(list.key(resource), resource, quantity, value, result);
            } catch (IllegalArgumentException e) {
                result.deny(list.key(resource), MessageText.reason(e));
            }
        });
        return values;
    }

    /** Throws an IllegalArgumentException if the text is not a quantity, or is above 1000Ei. */
    public static BigDecimal parse(String quantity) {
        BigDecimal value = Quantities.parse(quantity);
        if (value.abs().compareTo(MAX_QUANTITY) > 0) {
            throw new IllegalArgumentException(
                    MessageText.quote(quantity) + " is too large; a quantity is at most 1000Ei");
        }
        return value;
    }

    private static void warnOfLikelyTypos(
            FieldPath field, String resource, Quantity quantity, BigDecimal value, ValidationResult result) {
        boolean qualified = resource.contains("/") || resource.contains(".");
        if (!qualified
                && !DIVISIBLE_RESOURCES.contains(resource)
                && !OBJECT_COUNT_RESOURCES.contains(resource)
                && !resource.startsWith("hugepages-")
                && !resource.startsWith("attachable-volumes-")) {
            result.warn(
                    field,
                    "no node offers a resource of this name; expected " + String.join(", ", NODE_RESOURCES)
                            + " or a name with a domain, such as nvidia.com/gpu"
                            + (resource.startsWith("gpu") ? "" : Names.didYouMean(resource, NODE_RESOURCES)));
        }
        if (Quantities.countsBytes(resource)
                && value.signum() > 0
                && quantity.toString().endsWith("m")) {
            result.warn(
                    field, quantity + " counts thousandths of a byte; did you mean " + quantity.getAmount() + "Mi?");
        }
    }

    /** Whether Kubernetes allows only whole amounts of the resource, as it does for devices and object counts. */
    public static boolean isIndivisible(String resource) {
        return OBJECT_COUNT_RESOURCES.contains(resource)
                || (resource.contains("/")
                        && !Quantities.countsGpus(resource)
                        && !DeviceResources.isCapacity(resource)
                        && !resource.contains("kubernetes.io/")
                        && !resource.startsWith("requests."));
    }

    public static boolean isWhole(BigDecimal value) {
        return value.stripTrailingZeros().scale() <= 0;
    }

    public static String format(String resource, BigDecimal value) {
        BigDecimal amount = Quantities.countsThousandths(resource) ? value.movePointRight(3) : value;
        return isWhole(amount) && amount.toBigInteger().bitLength() < Long.SIZE
                ? Quantities.format(resource, amount.longValue())
                : value.stripTrailingZeros().toPlainString();
    }
}
