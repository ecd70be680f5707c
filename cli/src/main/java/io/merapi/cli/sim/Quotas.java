package io.merapi.cli.sim;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.Quantities;
import io.merapi.cli.state.Item;
import io.merapi.controller.core.Usage;
import java.math.BigDecimal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps each ResourceQuota's status as Kubernetes would. It refuses no pod. */
record Quotas(Store store) {
    void saw(Store.Event event) {
        Item item = event.latest();
        if (item.kind() == ResourceQuota.class && event.after() != null) {
            enforce(item);
        } else if (item.kind() == Pod.class && counts(event.before()) != counts(event.after())) {
            store.all(ResourceQuota.class).stream()
                    .filter(quota -> quota.namespace().equals(item.namespace()))
                    .forEach(quota -> charge(quota, item, counts(event.after()) ? 1 : -1));
        }
    }

    private static boolean counts(@Nullable Item pod) {
        return pod != null && !Set.of("Succeeded", "Failed").contains(pod.text("/status/phase"));
    }

    private void enforce(Item quota) {
        if (store.find(ResourceQuota.class, quota.key()).filter(quota::equals).isPresent()
                && !quota.json().at("/status/hard").equals(quota.json().at("/spec/hard"))
                && quota.json().at("/spec/hard").isObject()) {
            ObjectNode patch = Json.object();
            patch.putObject("status")
                    .set(
                            "hard",
                            MergePatch.between(
                                    quota.json().at("/status/hard").isObject()
                                            ? quota.json().at("/status/hard")
                                            : null,
                                    quota.json().at("/spec/hard")));
            store.patch(quota, patch);
            if (!quota.json().has("status")) {
                store.all(Pod.class).stream()
                        .filter(pod -> pod.namespace().equals(quota.namespace()) && counts(pod))
                        .forEach(pod -> charge(
                                store.find(ResourceQuota.class, quota.key()).orElseThrow(), pod, 1));
            }
        }
    }

    private void charge(Item quota, Item pod, int sign) {
        ObjectNode patch = Json.object();
        ObjectNode used = patch.withObject("/status/used");
        pod.as(Pod.class)
                .ifPresent(typed -> Usage.of(typed.getSpec())
                        .asMinResources()
                        .forEach((resource, amount) -> used.put(
                                resource,
                                Quantities.parse(quota.json()
                                                .at("/status/used")
                                                .path(resource)
                                                .asText("0"))
                                        .add(Quantities.parse(amount).multiply(BigDecimal.valueOf(sign)))
                                        .max(BigDecimal.ZERO)
                                        .toPlainString())));
        store.patch(quota, patch);
    }
}
