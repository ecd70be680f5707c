package io.merapi.admission.core.hypernode;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNodeMember;
import io.merapi.api.topology.HyperNodeSpec;
import io.merapi.api.topology.MemberSelector;
import io.merapi.api.topology.MemberType;
import io.merapi.api.topology.NamePattern;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Validates a HyperNode on create and update. Other HyperNodes are not consulted, because a tree's objects may be
 * applied in any order.
 */
public final class HyperNodeRules {
    private static final FieldPath MEMBERS = FieldPath.SPEC.at("members");
    private static final List<String> OPERATORS = List.of("In", "NotIn", "Exists", "DoesNotExist");

    private final String name;
    private final ValidationResult result = new ValidationResult();
    private final Set<String> exactMatchesSeen = new HashSet<>();
    private final NamePattern.BoundedCompiler patterns = new NamePattern.BoundedCompiler();

    private HyperNodeRules(String name) {
        this.name = name;
    }

    public static ValidationResult check(AdmissionRequest request) {
        ValidationResult result = new HyperNodeRules(request.name()).validate(request.object());
        if (request.isUpdate()) {
            result.dropPreexisting(new HyperNodeRules(request.name()).validate(request.oldObject()));
        }
        return result;
    }

    private ValidationResult validate(JsonNode object) {
        SpecReader.read(object, HyperNodeSpec.class, result).ifPresent(spec -> {
            if (spec.members().isEmpty()) {
                result.deny(MEMBERS, "is empty; a HyperNode needs at least one member");
            }
            for (int i = 0; i < spec.members().size(); i++) {
                checkMember(MEMBERS.at(i).at("selector"), spec.members().get(i));
            }
        });
        return result;
    }

    private void checkMember(FieldPath field, HyperNodeMember member) {
        MemberSelector selector = member.selector();
        if (selector == null) {
            result.warn(field, "is not set, so the member selects nothing");
            return;
        }
        long matchersSet = Stream.of(selector.exactMatch(), selector.regexMatch(), selector.labelMatch())
                .filter(Objects::nonNull)
                .count();
        if (matchersSet != 1) {
            result.deny(field, "has " + matchersSet + " of exactMatch, regexMatch and labelMatch; give exactly one");
        } else if (selector.exactMatch() != null) {
            checkName(
                    field.at("exactMatch").at("name"),
                    member,
                    selector.exactMatch().name());
        } else if (selector.regexMatch() != null) {
            checkPattern(
                    field.at("regexMatch").at("pattern"),
                    member,
                    selector.regexMatch().pattern());
        } else if (member.is(MemberType.HYPER_NODE)) {
            result.warn(
                    field.at("labelMatch"),
                    "selects only nodes, so with type HyperNode it selects nothing; use exactMatch or regexMatch");
        } else {
            checkLabels(field.at("labelMatch"), requireNonNull(selector.labelMatch()));
        }
    }

    private void checkName(FieldPath field, HyperNodeMember member, String child) {
        if (member.is(MemberType.HYPER_NODE) && child.equals(name)) {
            result.warn(field, "names this HyperNode, which cannot be in itself");
        } else if (!exactMatchesSeen.add(member.type() + "/" + child)) {
            result.warn(field, MessageText.quote(child) + " is already a member");
        }
    }

    private void checkPattern(FieldPath field, HyperNodeMember member, String pattern) {
        try {
            if (patterns.compile(pattern).matches(name) && member.is(MemberType.HYPER_NODE)) {
                result.warn(
                        field, MessageText.quote(pattern) + " also matches this HyperNode, which cannot be in itself");
            }
        } catch (IllegalArgumentException e) {
            result.deny(field, MessageText.quote(pattern) + " is not an RE2 pattern: " + MessageText.reason(e));
        }
    }

    private void checkLabels(FieldPath field, LabelSelector labels) {
        List<LabelSelectorRequirement> requirements = requireNonNullElse(labels.getMatchExpressions(), List.of());
        if (requirements.isEmpty()
                && WireValues.mapOrEmpty(labels.getMatchLabels()).isEmpty()) {
            result.warn(
                    field, "is empty, and so selects no node; for all nodes, use regexMatch with the pattern \".\"");
        }
        for (int i = 0; i < requirements.size(); i++) {
            if (requirements.get(i) != null) {
                checkRequirement(field.at("matchExpressions").at(i), requirements.get(i));
            }
        }
    }

    private void checkRequirement(FieldPath field, LabelSelectorRequirement requirement) {
        String operator = WireValues.textOr(requirement.getOperator(), "");
        boolean hasValues =
                requirement.getValues() != null && !requirement.getValues().isEmpty();
        if (!OPERATORS.contains(operator)) {
            result.warn(
                    field.at("operator"),
                    MessageText.quote(operator) + " is not one of " + MessageText.list(OPERATORS)
                            + Names.didYouMean(operator, OPERATORS));
        } else if (operator.endsWith("In") != hasValues) {
            result.warn(field.at("values"), operator + (hasValues ? " ignores values" : " needs at least one value"));
        }
    }
}
