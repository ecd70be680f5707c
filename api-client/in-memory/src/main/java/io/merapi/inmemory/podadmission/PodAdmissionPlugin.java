package io.merapi.inmemory.podadmission;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.inmemory.apiserver.AdmissionPlugin;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives a new pod its default requests and its priority, and charges it to the ResourceQuotas of its namespace, or
 * refuses it.
 */
public record PodAdmissionPlugin(ObjectStore store, QuotaEvaluator evaluator) implements AdmissionPlugin {
    @Override
    public Optional<String> refusal(
            Class<? extends HasMetadata> kind, ObjectNode object, @Nullable StoredObject before) {
        if (kind != Pod.class || before != null) {
            return Optional.empty();
        }
        ObjectNode spec = object.withObjectProperty("spec");
        defaultRequestsToLimits(spec);
        return resolvePriority(spec)
                .or(() -> chargeQuotas(new StoredObject(kind, object)))
                .map(cause -> "pods \"%s\" is forbidden: %s"
                        .formatted(object.at("/metadata/name").asText(), cause));
    }

    private static void defaultRequestsToLimits(ObjectNode spec) {
        for (String list : List.of("initContainers", "containers")) {
            for (JsonNode container : spec.path(list)) {
                if (container.path("resources") instanceof ObjectNode resources && resources.hasNonNull("limits")) {
                    resources.path("limits").forEachEntry(resources.withObjectProperty("requests")::putIfAbsent);
                }
            }
        }
    }

    /** Returns the cause of a refusal. */
    private Optional<String> resolvePriority(ObjectNode spec) {
        String name = spec.path("priorityClassName").asText("");
        Optional<StoredObject> found = name.isEmpty()
                ? store.stream(PriorityClass.class)
                        .filter(each -> each.json().path("globalDefault").asBoolean())
                        .findFirst()
                : store.find(PriorityClass.class, name);
        if (found.isEmpty() && !name.isEmpty()) {
            return Optional.of("no PriorityClass with name " + name + " was found");
        }
        spec.putIfAbsent("priority", spec.numberNode(0));
        found.ifPresent(priorityClass -> {
            spec.put("priorityClassName", priorityClass.name())
                    .put("priority", priorityClass.json().path("value").asInt());
            if (priorityClass.json().hasNonNull("preemptionPolicy")) {
                spec.set("preemptionPolicy", priorityClass.json().get("preemptionPolicy"));
            }
        });
        return Optional.empty();
    }

    /** Returns the cause of a refusal, in which case no quota is charged. */
    private Optional<String> chargeQuotas(StoredObject pod) {
        Map<StoredObject, ObjectNode> patches = new LinkedHashMap<>();
        for (StoredObject quota : store.all(ResourceQuota.class)) {
            if (!quota.namespace().equals(pod.namespace()) || !evaluator.matches(quota, pod)) {
                continue;
            }
            if (!quota.status().has("hard") && quota.spec().has("hard")) {
                return Optional.of("status unknown for quota: " + quota.name());
            }
            ObjectNode patch = Json.object();
            for (var limit : evaluator.hard(quota).entrySet()) {
                String key = limit.getKey();
                long requested = evaluator.usage(key, pod);
                long used = evaluator.used(quota).getOrDefault(key, 0L);
                if (requested > Math.max(0, limit.getValue() - used)) {
                    return Optional.of("exceeded quota: %s, requested: %s, used: %s, limited: %s"
                            .formatted(
                                    quota.name(),
                                    describe(key, requested),
                                    describe(key, used),
                                    describe(key, limit.getValue())));
                }
                if (requested > 0) {
                    patch.withObject("/status/used").put(key, evaluator.format(key, used + requested));
                }
            }
            patches.put(quota, patch);
        }
        patches.forEach((quota, patch) -> store.patch(Author.KUBERNETES, quota, patch));
        return Optional.empty();
    }

    private String describe(String key, long amount) {
        return key + "=" + evaluator.format(key, amount);
    }
}
