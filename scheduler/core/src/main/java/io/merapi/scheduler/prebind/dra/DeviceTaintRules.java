package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DeletedDraObject;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All DeviceTaintRules, indexed by the pool that they name. */
final class DeviceTaintRules {
    private final Map<ObjectRef, DeviceTaintRuleFacts> rules = new HashMap<>();

    /** The rules that can prevent an allocation. Those that name no pool are under the empty name. */
    private @Nullable Map<String, List<DeviceTaintRuleFacts>> byPool;

    /** The kind in one of its API versions. */
    static <T extends DeviceTaintRule> WatchedKind<T, DraFacts> watched(Class<T> kind) {
        return new WatchedKind<>(
                kind,
                DeviceTaintRuleFacts::of,
                ref -> new DeletedDraObject(
                        DeletedDraObject.Kind.TAINT_RULE, DeviceTaintRuleFacts.inVersion(kind, ref)));
    }

    boolean put(DeviceTaintRuleFacts rule) {
        byPool = null;
        return !rule.equals(rules.put(rule.ref(), rule));
    }

    boolean remove(ObjectRef rule) {
        byPool = null;
        return rules.remove(rule) != null;
    }

    /** The rules whose driver, pool and device name fit. Their class and CEL selectors are left to the caller. */
    List<DeviceTaintRuleFacts> naming(DeviceId device) {
        if (rules.isEmpty()) {
            return List.of();
        }
        if (byPool == null) {
            byPool = rules.values().stream()
                    .filter(rule -> rule.selector() != null && rule.taint().preventsAllocation())
                    .sorted(Comparator.comparing(rule -> rule.ref().name()))
                    .collect(Collectors.groupingBy(
                            rule -> requireNonNull(rule.selector()).pool()));
        }
        return Stream.concat(
                        byPool.getOrDefault(device.pool(), List.of()).stream(),
                        byPool.getOrDefault("", List.of()).stream())
                .filter(rule -> {
                    DeviceTaintRuleFacts.Selector selector = requireNonNull(rule.selector());
                    return (selector.driver().isEmpty() || selector.driver().equals(device.driver()))
                            && (selector.device().isEmpty() || selector.device().equals(device.name()));
                })
                .toList();
    }
}
