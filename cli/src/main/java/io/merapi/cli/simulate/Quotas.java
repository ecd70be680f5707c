package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.cli.objects.KubeObject;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps each ResourceQuota's status as Kubernetes would, and says which pods of vcjobs it refuses. */
final class Quotas {
    /** Unlike the other keys, it counts a pod until that is deleted. */
    private static final String POD_OBJECTS = "count/pods";

    private final Store store;

    /** The pods that were charged when they were let in, and whose creation has not been seen yet. */
    private final Set<String> letIn = new HashSet<>();

    Quotas(Store store) {
        this.store = store;
    }

    /** Whether a pod may be created. If so it is charged, and must be created. */
    boolean admit(KubeObject pod) {
        List<KubeObject> quotas = in(pod.namespace());

        store.prioritise(pod.json().withObjectProperty("spec"));
        ResourceQuotaUsage usage = usage(pod).orElse(null);
        if (usage != null
                && quotas.stream().flatMap(quota -> facts(quota).stream()).anyMatch(quota -> refuses(quota, usage))) {
            return false;
        }
        quotas.forEach(quota -> charge(quota, pod, 1, 1));
        letIn.add(pod.key());
        return true;
    }

    private static boolean refuses(ResourceQuotaFacts quota, ResourceQuotaUsage pod) {
        return quota.covers(pod)
                && quota.hard().entrySet().stream()
                        .anyMatch(hard ->
                                pod.amountOf(hard.getKey()) > Math.max(0, hard.getValue() - quota.used(hard.getKey())));
    }

    void saw(Store.Event event) {
        KubeObject kubeObject = event.latest();
        if (kubeObject.kind() == ResourceQuota.class && event.after() != null) {
            enforce(kubeObject);
        } else if (kubeObject.kind() == Pod.class && !(event.before() == null && letIn.remove(kubeObject.key()))) {
            int unfinished = unfinished(event.after()) - unfinished(event.before());
            int objects = (event.after() == null ? 0 : 1) - (event.before() == null ? 0 : 1);
            if (unfinished != 0 || objects != 0) {
                in(kubeObject.namespace()).forEach(quota -> charge(quota, kubeObject, unfinished, objects));
            }
        }
    }

    boolean existIn(String namespace) {
        return !in(namespace).isEmpty();
    }

    private List<KubeObject> in(String namespace) {
        return store.all(ResourceQuota.class).stream()
                .filter(quota -> quota.namespace().equals(namespace))
                .toList();
    }

    private static int unfinished(@Nullable KubeObject pod) {
        return pod != null && !Set.of("Succeeded", "Failed").contains(pod.textAt("/status/phase")) ? 1 : 0;
    }

    private void enforce(KubeObject quota) {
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
                        .filter(pod -> pod.namespace().equals(quota.namespace()))
                        .forEach(pod -> charge(
                                store.find(ResourceQuota.class, quota.key()).orElseThrow(), pod, unfinished(pod), 1));
            }
        }
    }

    /** {@code unfinished} and {@code objects} say whether there is one more such pod, or one fewer. */
    private void charge(KubeObject kubeObject, KubeObject pod, int unfinished, int objects) {
        ResourceQuotaFacts quota = facts(kubeObject).orElse(null);
        ResourceQuotaUsage usage = usage(pod).orElse(null);
        if (quota == null || usage == null || !quota.covers(usage)) {
            return;
        }
        ObjectNode patch = Json.object();
        ObjectNode used = patch.withObject("/status/used");
        for (String key : quota.hard().keySet()) {
            long change = usage.amountOf(key) * (key.equals(POD_OBJECTS) ? objects : unfinished);
            used.put(key, ResourceQuotaFacts.format(key, Math.max(0, ResourceVector.sum(quota.used(key), change))));
        }
        store.patch(kubeObject, patch);
    }

    private static Optional<ResourceQuotaFacts> facts(KubeObject quota) {
        return quota.as(ResourceQuota.class).map(ResourceQuotaFacts::of);
    }

    private static Optional<ResourceQuotaUsage> usage(KubeObject pod) {
        return pod.as(Pod.class).map(Pod::getSpec).map(Quotas::usage);
    }

    private static ResourceQuotaUsage usage(PodSpec pod) {
        return ResourceQuotaUsage.ofPod(
                PodResources.requests(pod),
                new PodQuotaAttributes(PodResources.limits(pod), QuotaScopes.of(pod)),
                WireValues.textOr(pod.getPriorityClassName(), ""),
                false);
    }
}
