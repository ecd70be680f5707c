package io.merapi.inmemory.podadmission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the status of each ResourceQuota up to date. As in Kubernetes, admission raises {@code status.used} at once,
 * but only the next sync lowers it.
 *
 * <p>A quota that arrives with a status is believed, and later pods change it by their difference. That costs little in
 * a large namespace, and stays right for a snapshot that lacks some of the pods.
 */
public final class ResourceQuotaController {
    private final ObjectStore store;
    private final VirtualClock clock;
    private final FaultHooks faultHooks;
    private final QuotaEvaluator evaluator;

    /** By the quota's UID and then by key: what its status should show. A key that is absent has yet to be counted. */
    private final Map<String, Map<String, Long>> trueUsage = new HashMap<>();

    private final Set<String> staleNamespaces = new HashSet<>();

    public ResourceQuotaController(
            ObjectStore store, VirtualClock clock, FaultHooks faultHooks, QuotaEvaluator evaluator) {
        this.store = store;
        this.clock = clock;
        this.faultHooks = faultHooks;
        this.evaluator = evaluator;
    }

    public void start() {
        for (StoredObject quota : store.all(ResourceQuota.class)) {
            trueUsage.put(quota.uid(), new HashMap<>(evaluator.used(quota)));
            if (!quota.status().path("hard").equals(quota.spec().path("hard"))) {
                scheduleSync(quota.namespace());
            }
        }
        store.observe(event -> {
            if (event.object().kind() == ResourceQuota.class) {
                quotaChanged(event);
            } else if (event.object().kind() == Pod.class) {
                podChanged(event);
            }
        });
    }

    private void quotaChanged(StoreEvent event) {
        StoredObject quota = event.object();
        if (event.deleted()) {
            trueUsage.remove(quota.uid());
        } else if (event.before() == null) {
            trueUsage.put(quota.uid(), new HashMap<>(evaluator.used(quota)));
        }
        if (event.author() != Author.KUBERNETES) {
            scheduleSync(quota.namespace());
        }
    }

    private void podChanged(StoreEvent event) {
        StoredObject pod = event.object();
        StoredObject before = event.before();
        boolean stale = event.deleted() || pod.isFinished();
        if (before == null || event.deleted() || before.isFinished() != pod.isFinished()) {
            for (StoredObject quota : quotasIn(pod.namespace())) {
                Map<String, Long> usage = usageOf(quota);
                usage.replaceAll((key, amount) -> Math.max(
                        0,
                        ResourceVector.sum(
                                amount - charge(quota, key, before), event.deleted() ? 0 : charge(quota, key, pod))));
                // A pod that was stored directly has not been charged by admission.
                stale |= evaluator.used(quota).entrySet().stream()
                        .anyMatch(used -> used.getValue() < usage.getOrDefault(used.getKey(), 0L));
            }
        }
        if (stale) {
            scheduleSync(pod.namespace());
        }
    }

    private long charge(StoredObject quota, String key, @Nullable StoredObject pod) {
        return pod != null && evaluator.matches(quota, pod) ? evaluator.usage(key, pod) : 0;
    }

    private void scheduleSync(String namespace) {
        if (!staleNamespaces.contains(namespace) && !quotasIn(namespace).isEmpty()) {
            staleNamespaces.add(namespace);
            clock.after(TaskKind.RESOURCE_QUOTA_SYNC, faultHooks.delay(TaskKind.RESOURCE_QUOTA_SYNC), () -> {
                staleNamespaces.remove(namespace);
                quotasIn(namespace).forEach(this::sync);
            });
        }
    }

    private void sync(StoredObject quota) {
        ObjectNode patch = Json.object();
        ObjectNode hard = patch.withObject("/status/hard");
        ObjectNode used = patch.withObject("/status/used");
        Map<String, Long> shown = evaluator.used(quota);
        quota.status().path("hard").fieldNames().forEachRemaining(hard::putNull);
        quota.spec().path("hard").forEachEntry((key, limit) -> {
            hard.set(key, limit);
            Long amount = usageOf(quota).computeIfAbsent(key, _ -> count(quota, key));
            if (!amount.equals(shown.get(key))) {
                used.put(key, evaluator.format(key, amount));
            }
        });
        store.patch(Author.KUBERNETES, quota, patch);
    }

    private long count(StoredObject quota, String key) {
        return store.stream(Pod.class)
                .filter(pod -> pod.namespace().equals(quota.namespace()))
                .mapToLong(pod -> charge(quota, key, pod))
                .reduce(0, ResourceVector::sum);
    }

    private Map<String, Long> usageOf(StoredObject quota) {
        return trueUsage.computeIfAbsent(quota.uid(), _ -> new HashMap<>());
    }

    private List<StoredObject> quotasIn(String namespace) {
        return store.stream(ResourceQuota.class)
                .filter(quota -> quota.namespace().equals(namespace))
                .toList();
    }
}
