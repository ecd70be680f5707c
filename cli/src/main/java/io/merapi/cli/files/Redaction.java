package io.merapi.cli.files;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.cli.state.Item;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reduces objects to what bears on scheduling. Wherever users put free text, only the fields that are named here stay. */
public final class Redaction {
    private static final Set<String> METADATA = Set.of(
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
    private static final Pattern ANNOTATIONS = Pattern.compile(
            "(?!merapi\\.io/env\\.)(([a-z]+\\.)?(volcano\\.sh|merapi\\.io)|scheduling\\.k8s\\.io|(pv|volume|volume\\.beta|storage\\.alpha|storageclass)\\.kubernetes\\.io)/.*|sla-waiting-time");
    private static final Set<String> POD = Set.of(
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
    private static final Set<String> CONTAINER = Set.of("name", "image", "resources", "ports", "restartPolicy");
    private static final Set<String> MOUNTS = Set.of("volumeMounts", "volumeDevices");
    private static final Set<String> MOUNT = Set.of("name", "readOnly");
    private static final Set<String> CONTAINER_WITH_MOUNTS =
            Stream.concat(CONTAINER.stream(), MOUNTS.stream()).collect(Collectors.toUnmodifiableSet());
    private static final Set<String> POD_STATUS = Set.of(
            "phase",
            "reason",
            "conditions",
            "resourceClaimStatuses",
            "containerStatuses",
            "initContainerStatuses",
            "resources",
            "allocatedResources");
    private static final Set<String> CONTAINER_STATUS = Set.of("name", "resources", "allocatedResources");
    private static final Set<String> NOT_DISKS =
            Set.of("secret", "configMap", "projected", "downwardAPI", "emptyDir", "hostPath", "gitRepo", "image");

    /** What is handed to drivers of volumes and devices. */
    private static final Set<String> FOR_DRIVERS =
            Set.of("parameters", "volumeAttributes", "options", "mountOptions", "config", "data", "attachmentMetadata");

    private Redaction() {}

    /** Changes the object. */
    public static Item of(Class<? extends HasMetadata> kind, ObjectNode object) {
        metadata(object);
        if (kind == Pod.class) {
            pod(object);
        } else if (kind == Job.class) {
            object.at("/spec/tasks").forEach(task -> {
                metadata(task.path("template"));
                pod(task.path("template"));
            });
            if (object.at("/spec/plugins/ssh") instanceof ArrayNode keys) {
                keys.removeAll();
            }
        } else if (kind == Node.class) {
            retain(object.path("status"), Set.of("allocatable", "conditions", "images"));
        } else {
            forDrivers(object);
        }
        return new Item(kind, object);
    }

    private static void metadata(JsonNode object) {
        retain(object.path("metadata"), METADATA);
        if (object.at("/metadata/annotations") instanceof ObjectNode annotations) {
            annotations
                    .properties()
                    .removeIf(annotation ->
                            !ANNOTATIONS.matcher(annotation.getKey()).matches());
        }
    }

    private static void pod(JsonNode pod) {
        JsonNode spec = pod.path("spec");
        // Whether a lost pod may be force-deleted depends on what it can write to.
        boolean terminating = pod.at("/metadata/deletionTimestamp").isTextual();
        retain(spec, POD);
        retain(pod.path("status"), POD_STATUS);
        for (String list : List.of("container", "initContainer")) {
            spec.path(list + "s").forEach(container -> container(container, terminating));
            pod.path("status").path(list + "Statuses").forEach(container -> retain(container, CONTAINER_STATUS));
        }
        if (spec.path("volumes") instanceof ArrayNode volumes) {
            volumes.forEach(volume -> retain(volume.path("hostPath"), Set.of()));
            volumes.removeIf(
                    volume -> NOT_DISKS.stream().anyMatch(volume::has) && !(terminating && volume.has("hostPath")));
            forDrivers(volumes);
        }
    }

    private static void container(JsonNode container, boolean withMounts) {
        retain(container, withMounts ? CONTAINER_WITH_MOUNTS : CONTAINER);
        MOUNTS.forEach(list -> container.path(list).forEach(mount -> retain(mount, MOUNT)));
    }

    private static void forDrivers(JsonNode part) {
        if (part instanceof ObjectNode object) {
            object.remove(FOR_DRIVERS);
            if (object.has("volumeClaimTemplate")) {
                metadata(object.get("volumeClaimTemplate"));
            }
            // Users choose the keys of these.
            object.propertyStream()
                    .filter(field -> !Set.of("labels", "matchLabels", "attributes", "capacity", "nodeSelector")
                            .contains(field.getKey()))
                    .forEach(field -> forDrivers(field.getValue()));
        } else {
            part.forEach(Redaction::forDrivers);
        }
    }

    private static void retain(JsonNode part, Set<String> fields) {
        if (part instanceof ObjectNode object) {
            object.retain(fields);
        }
    }

    /** A valid volcano-scheduler.conf without its source of metrics, which has the credentials for that. */
    public static String conf(String text) {
        return ConfRedaction.of(text);
    }
}
