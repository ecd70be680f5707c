package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What the API server does to a new pod: it sets its priority, and charges it to the ResourceQuotas. As in Kubernetes, a quota's use
 * rises with the creation, and falls only when the quota controller next counts.
 */
final class PodAdmission {
    private final RecordedObjects recordedObjects;
    private final Timeline time;
    private final SeededRandom random;
    private boolean due;

    PodAdmission(RecordedObjects recordedObjects, Timeline time, SeededRandom random) {
        this.recordedObjects = recordedObjects;
        this.time = time;
        this.random = random;
        recordedObjects.observe(this::hear);
    }

    /** Empty if the pod is admitted, and must now be stored. */
    Optional<String> refusal(ObjectNode pod) {
        ObjectNode spec = pod.withObjectProperty("spec");
        ObjectNode resources = spec.withObject("/containers/0/resources");
        resources.path("limits").forEachEntry(resources.withObjectProperty("requests")::putIfAbsent);
        String priorityClass = spec.path("priorityClassName").asText();
        Optional<ObjectView> priority = recordedObjects.find(PriorityClass.class, priorityClass);
        if (priority.isEmpty() && !priorityClass.isEmpty()) {
            return Optional.of("no PriorityClass with name " + priorityClass + " was found");
        }
        spec.put(
                "priority",
                priority.map(found -> found.json.path("value").asInt()).orElse(0));
        Map<ObjectView, ObjectNode> charged = new LinkedHashMap<>();
        for (ObjectView quota : recordedObjects.all(ResourceQuota.class)) {
            if (!covers(quota, priorityClass)) {
                continue;
            }
            if (!quota.status().has("hard")) {
                return Optional.of("status unknown for quota: " + quota.name);
            }
            ObjectNode used = Json.object();
            for (var hard : quota.status().path("hard").properties()) {
                String key = hard.getKey();
                int asked = use(key, CpusAndGpus.requestOf(pod));
                int before = quota.status().path("used").path(key).asInt();
                if (before + asked > hard.getValue().asInt()) {
                    return Optional.of("exceeded quota: %s, requested: %s=%d, used: %s=%d, limited: %s=%d"
                            .formatted(
                                    quota.name,
                                    key,
                                    asked,
                                    key,
                                    before,
                                    key,
                                    hard.getValue().asInt()));
                }
                used.put(key, Integer.toString(before + asked));
            }
            charged.put(quota, used);
        }
        charged.forEach((quota, used) ->
                recordedObjects.patch(Actor.KUBERNETES, quota, "{'status': {'used': %s}}".formatted(used)));
        return Optional.empty();
    }

    static boolean covers(ObjectView quota, String priorityClass) {
        return quota.spec()
                .at("/scopeSelector/matchExpressions/0/values/0")
                .asText(priorityClass)
                .equals(priorityClass);
    }

    static int use(String key, CpusAndGpus request) {
        return key.equals("pods") ? 1 : request.cpus();
    }

    private void hear(RecordedObjects.ObjectChange objectChange) {
        ObjectView object = objectChange.object();
        boolean stale = object.kind == ResourceQuota.class
                ? objectChange.actor() == Actor.USER
                : object.kind == Pod.class && (objectChange.gone() || object.finished());
        if (stale && !due && !recordedObjects.all(ResourceQuota.class).isEmpty()) {
            due = true;
            time.after(random.injects(Fault.LATE_EVENT) ? random.seconds(1, 25) : random.millis(10, 1500), this::count);
        }
    }

    private void count() {
        due = false;
        for (ObjectView quota : recordedObjects.all(ResourceQuota.class)) {
            ObjectNode used = Json.object();
            quota.spec()
                    .path("hard")
                    .forEachEntry((key, _) -> used.put(
                            key,
                            Integer.toString(recordedObjects
                                    .pods()
                                    .filter(pod -> !pod.finished() && covers(quota, pod.priorityClass()))
                                    .mapToInt(pod -> use(key, pod.request()))
                                    .sum())));
            recordedObjects.patch(
                    Actor.KUBERNETES,
                    quota,
                    "{'status': {'hard': %s, 'used': %s}}"
                            .formatted(quota.spec().path("hard"), used));
        }
    }
}
