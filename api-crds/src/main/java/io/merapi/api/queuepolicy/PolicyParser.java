package io.merapi.api.queuepolicy;

import static io.merapi.api.WireValues.quote;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import io.merapi.api.labels.SelectorSyntax;
import io.merapi.api.queuepolicy.PolicyRules.Fault;
import io.merapi.api.queuepolicy.PolicyRules.RunTimeRules;
import io.merapi.api.queuepolicy.PolicyRules.UserLimits;
import io.merapi.api.resources.Quantities;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Parses one QueuePolicy, and collects its faults. The webhook refuses a policy for the same faults. */
final class PolicyParser {
    private final List<Fault> faults = new ArrayList<>();

    PolicyRules parse(QueuePolicy policy) {
        String name = WireValues.textOr(policy.getMetadata().getName(), "");
        QueuePolicySpec spec = policy.getSpec();
        if (spec == null || policy.decodeError() != null) {
            return PolicyRules.unreadable(name, WireValues.textOr(policy.decodeError(), "is required"));
        }
        return new PolicyRules(
                name,
                WireValues.timeOrEpoch(policy.getMetadata().getCreationTimestamp()),
                namespaces(spec.namespaceSelector()),
                priorityClasses(spec.priorityClasses()),
                perUser(name, spec.perUser()),
                runTime(spec.runTime()),
                nonPreemptable(spec.nonPreemptable()) == NonPreemptable.WITHIN_SHARE
                        ? withinShareSince(policy.getMetadata())
                        : null,
                List.copyOf(faults));
    }

    private @Nullable Selector namespaces(@Nullable LabelSelector selector) {
        if (selector == null) {
            return null;
        }
        int before = faults.size();
        SelectorSyntax.check(selector, (field, message) -> fault("spec.namespaceSelector." + field, message));
        return faults.size() == before ? Selector.of(selector) : Selector.NOTHING;
    }

    private @Nullable List<String> priorityClasses(@Nullable List<String> names) {
        if (names == null) {
            return null;
        }
        var valid = new ArrayList<String>();
        for (int index = 0; index < names.size(); index++) {
            String name = WireValues.textOr(names.get(index), "");
            if (Names.isSubdomain(name)) {
                valid.add(name);
            } else {
                fault("spec.priorityClasses[" + index + "]", quote(name) + " cannot be the name of a PriorityClass");
            }
        }
        return List.copyOf(valid);
    }

    private @Nullable UserLimits perUser(String policy, QueuePolicySpec.@Nullable PerUser perUser) {
        if (perUser == null
                || (perUser.maxRunningJobs() == null && perUser.capability().isEmpty())) {
            return null;
        }
        if (perUser.maxRunningJobs() != null && perUser.maxRunningJobs() < 0) {
            fault("spec.perUser.maxRunningJobs", "must be 0 or more, not " + perUser.maxRunningJobs());
        }
        var capability = new TreeMap<String, Long>();
        perUser.capability().forEach((resource, quantity) -> {
            String path = "spec.perUser.capability[" + WireValues.truncate(resource, 100) + "]";
            try {
                if (resource.isBlank()) {
                    fault(path, "the resource needs a name");
                } else if (quantity == null || Quantities.parse(quantity).signum() < 0) {
                    fault(path, "must be 0 or more, not " + quantity);
                } else {
                    capability.put(resource, Quantities.amount(resource, quantity));
                }
            } catch (IllegalArgumentException e) {
                fault(path, String.valueOf(e.getMessage()));
            }
        });
        return new UserLimits(policy, perUser.maxRunningJobs(), Collections.unmodifiableMap(capability));
    }

    private RunTimeRules runTime(QueuePolicySpec.@Nullable RunTime runTime) {
        if (runTime == null) {
            return RunTimeRules.UNSET;
        }
        Duration defaultLimit = duration("default", runTime.defaultLimit(), Duration.ofSeconds(1));
        Duration max = duration("max", runTime.max(), Duration.ofSeconds(1));
        if (defaultLimit != null && max != null && defaultLimit.compareTo(max) > 0) {
            fault("spec.runTime.default", runTime.defaultLimit() + " is more than the max of " + runTime.max());
        }
        return new RunTimeRules(
                defaultLimit,
                max,
                duration("protected", runTime.protectedFor(), Duration.ZERO),
                duration("warnBefore", runTime.warnBefore(), Duration.ZERO),
                runTime.includeServices());
    }

    private @Nullable Duration duration(String field, @Nullable String text, Duration least) {
        if (text == null) {
            return null;
        }
        String path = "spec.runTime." + field;
        try {
            Duration duration = GoDurations.parse(text);
            if (duration.compareTo(least) >= 0) {
                return duration;
            }
            fault(path, "must be at least " + GoDurations.format(least) + ", not " + quote(text));
        } catch (IllegalArgumentException e) {
            fault(path, e.getMessage() + (text.contains("d") ? "; write days as hours, such as 168h for 7 days" : ""));
        }
        return null;
    }

    private @Nullable NonPreemptable nonPreemptable(@Nullable String wire) {
        NonPreemptable value = WireEnum.find(NonPreemptable.values(), wire).orElse(null);
        if (wire != null && value == null) {
            fault("spec.nonPreemptable", "must be Always or WithinShare, not " + quote(wire));
        }
        return value;
    }

    private static Instant withinShareSince(ObjectMeta metadata) {
        Instant created = WireValues.timeOrEpoch(metadata.getCreationTimestamp());
        Instant edited = WireValues.timeOrEpoch(
                metadata.getAnnotations() == null
                        ? null
                        : metadata.getAnnotations().get(Keys.WITHIN_SHARE_SINCE));
        return edited.isAfter(created) ? edited : created;
    }

    private void fault(String path, String message) {
        faults.add(new Fault(path, message));
    }
}
