package io.merapi.cli.redaction;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.batch.Job;
import io.merapi.api.pod.AutoGroups;
import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.worldsize.FixedWorldSize;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Strips an object down to the fields that affect scheduling. Where users can put free text, and so secrets, only the
 * fields listed here are kept.
 */
public final class ObjectRedactor {
    private static final Set<String> METADATA_FIELDS = Set.of(
            "name",
            "namespace",
            "uid",
            "resourceVersion",
            "generation",
            "creationTimestamp",
            "deletionTimestamp",
            "deletionGracePeriodSeconds",
            "finalizers",
            "labels",
            "annotations",
            "ownerReferences");
    private static final Pattern KEPT_ANNOTATIONS = Pattern.compile(
            "(?!merapi\\.io/env\\.)(([a-z]+\\.)?(volcano\\.sh|merapi\\.io)|scheduling\\.k8s\\.io|(pv|volume|volume\\.beta|storage\\.alpha|storageclass)\\.kubernetes\\.io)/.*|sla-waiting-time"
                    + "|nvidia\\.com/(no)?use-gputype");
    private static final Set<String> POD_SPEC_FIELDS = Set.of(
            "containers",
            "initContainers",
            "volumes",
            "resources",
            "overhead",
            "resourceClaims",
            "nodeName",
            "nodeSelector",
            "affinity",
            "tolerations",
            "topologySpreadConstraints",
            "schedulerName",
            "schedulingGates",
            "priority",
            "priorityClassName",
            "preemptionPolicy",
            "restartPolicy",
            "activeDeadlineSeconds",
            "hostNetwork",
            "runtimeClassName");
    private static final Set<String> CONTAINER_FIELDS = Set.of("name", "image", "resources", "ports", "restartPolicy");
    private static final Set<String> MOUNT_LISTS = Set.of("volumeMounts", "volumeDevices");
    private static final Set<String> MOUNT_FIELDS = Set.of("name", "readOnly");
    private static final Set<String> CONTAINER_FIELDS_WITH_MOUNTS =
            Stream.concat(CONTAINER_FIELDS.stream(), MOUNT_LISTS.stream()).collect(Collectors.toUnmodifiableSet());
    private static final Set<String> POD_STATUS_FIELDS = Set.of(
            "phase",
            "reason",
            "conditions",
            "resourceClaimStatuses",
            "containerStatuses",
            "initContainerStatuses",
            "resources",
            "allocatedResources");
    private static final Set<String> CONTAINER_STATUS_FIELDS =
            Set.of("name", "resources", "allocatedResources", "restartCount", "state", "lastState");
    /** A container writes its own termination message, so that is left out. */
    private static final Set<String> CONTAINER_STATE_FIELDS = Set.of("reason", "exitCode");

    private static final Set<String> NON_PERSISTENT_VOLUME_TYPES =
            Set.of("secret", "configMap", "projected", "downwardAPI", "emptyDir", "hostPath", "gitRepo", "image");

    /** Fields that are passed to storage and device drivers, and may hold credentials. */
    private static final Set<String> DRIVER_PARAMETER_FIELDS =
            Set.of("parameters", "volumeAttributes", "options", "mountOptions", "config", "data", "attachmentMetadata");

    private static final Pattern AUTOMATIC_GROUP = Pattern.compile(AutoGroups.PREFIX + "[0-9a-f-]{36}");

    private ObjectRedactor() {}

    /** Redacts the JSON in place. */
    public static StoredObject redact(Class<? extends HasMetadata> kind, ObjectNode object) {
        if (kind == Job.class) {
            object.at("/spec/tasks").forEach(task -> markFixedWorldSize(task.path("template")));
        } else if (kind == Pod.class && isInGroupOfItsUser(object)) {
            markFixedWorldSize(object);
        }
        redactMetadata(object);
        if (kind == Pod.class) {
            redactPod(object);
        } else if (kind == Job.class) {
            object.at("/spec/tasks").forEach(task -> {
                redactMetadata(task.path("template"));
                redactPod(task.path("template"));
            });
            if (object.at("/spec/plugins/ssh") instanceof ArrayNode keys) {
                keys.removeAll();
            }
        } else if (kind == Node.class) {
            retain(object.path("status"), Set.of("allocatable", "conditions", "images"));
        } else if (kind == ResourceClaimTemplate.class) {
            redactMetadata(object.path("spec"));
            removeDriverParameters(object);
        } else if (kind != UsageRecord.class) {
            // A UsageRecord has no free text, and a user in it may have the name of a driver's field.
            removeDriverParameters(object);
        }
        return new StoredObject(kind, object);
    }

    /** Commands and variables are removed, so what they say of the world size is kept as an annotation. */
    private static void markFixedWorldSize(JsonNode pod) {
        if (pod instanceof ObjectNode fields && FixedWorldSize.ofPod(pod)) {
            MergePatch.apply(
                    fields,
                    Json.MAPPER.valueToTree(
                            Map.of("metadata", Map.of("annotations", Map.of(Keys.FIXED_WORLD_SIZE, "true")))));
        }
    }

    /** Only such a group's minimum is ever lowered. Sparing the pods of vcjobs and of automatic groups saves time. */
    private static boolean isInGroupOfItsUser(JsonNode pod) {
        JsonNode annotations = pod.at("/metadata/annotations");
        String group = annotations.path(Keys.GROUP_NAME).asText();
        return !group.isEmpty()
                && !annotations.has(Keys.JOB_NAME)
                && !AUTOMATIC_GROUP.matcher(group).matches();
    }

    private static void redactMetadata(JsonNode object) {
        retain(object.path("metadata"), METADATA_FIELDS);
        if (object.at("/metadata/annotations") instanceof ObjectNode annotations) {
            annotations
                    .properties()
                    .removeIf(annotation ->
                            !KEPT_ANNOTATIONS.matcher(annotation.getKey()).matches());
        }
    }

    private static void redactPod(JsonNode pod) {
        JsonNode spec = pod.path("spec");
        // A terminating pod keeps its mounts, because a lost pod may be force-deleted only if it has no writable
        // volume.
        boolean terminating = pod.at("/metadata/deletionTimestamp").isTextual();
        retain(spec, POD_SPEC_FIELDS);
        retain(pod.path("status"), POD_STATUS_FIELDS);
        for (String list : List.of("container", "initContainer")) {
            spec.path(list + "s").forEach(container -> redactContainer(container, terminating));
            pod.path("status").path(list + "Statuses").forEach(ObjectRedactor::redactContainerStatus);
        }
        if (spec.path("volumes") instanceof ArrayNode volumes) {
            volumes.forEach(volume -> retain(volume.path("hostPath"), Set.of()));
            volumes.removeIf(volume -> NON_PERSISTENT_VOLUME_TYPES.stream().anyMatch(volume::has)
                    && !(terminating && volume.has("hostPath")));
            removeDriverParameters(volumes);
        }
    }

    private static void redactContainerStatus(JsonNode status) {
        retain(status, CONTAINER_STATUS_FIELDS);
        for (String field : List.of("state", "lastState")) {
            status.path(field).forEach(state -> retain(state, CONTAINER_STATE_FIELDS));
        }
    }

    private static void redactContainer(JsonNode container, boolean withMounts) {
        // The scheduler books the GPU memory that this variable gives. Only a number is kept.
        Optional<String> budget = container
                .path("env")
                .valueStream()
                .filter(variable -> variable.path("name").asText().equals(Keys.GPU_MEMORY_VARIABLE))
                .map(variable -> variable.path("value").asText())
                .reduce((_, last) -> last)
                .filter(value -> value.matches("\\d{1,19}"));
        retain(container, withMounts ? CONTAINER_FIELDS_WITH_MOUNTS : CONTAINER_FIELDS);
        budget.ifPresent(bytes -> ((ObjectNode) container)
                .putArray("env")
                .addObject()
                .put("name", Keys.GPU_MEMORY_VARIABLE)
                .put("value", bytes));
        MOUNT_LISTS.forEach(list -> container.path(list).forEach(mount -> retain(mount, MOUNT_FIELDS)));
    }

    private static void removeDriverParameters(JsonNode node) {
        if (node instanceof ObjectNode object) {
            object.remove(DRIVER_PARAMETER_FIELDS);
            if (object.has("volumeClaimTemplate")) {
                redactMetadata(object.get("volumeClaimTemplate"));
            }
            // These are maps with user-chosen keys, so a key such as "config" in them is not a driver parameter.
            object.propertyStream()
                    .filter(field -> !Set.of(
                                    "labels",
                                    "matchLabels",
                                    "attributes",
                                    "capacity",
                                    "consumedCapacity",
                                    "counters",
                                    "nodeSelector")
                            .contains(field.getKey()))
                    .forEach(field -> removeDriverParameters(field.getValue()));
        } else {
            node.forEach(ObjectRedactor::removeDriverParameters);
        }
    }

    private static void retain(JsonNode node, Set<String> fields) {
        if (node instanceof ObjectNode object) {
            object.retain(fields);
        }
    }

    /** Removes the metrics section, which may hold credentials. The text must be a valid volcano-scheduler.conf. */
    public static String redactSchedulerConf(String text) {
        return SchedulerConfRedactor.redact(text);
    }
}
