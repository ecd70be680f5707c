package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;

/** The kinds of object that cases consist of, with their REST paths. */
enum ObjectKind {
    NODE("Node", "/api/v1", "nodes"),
    VOLUME("PersistentVolume", "/api/v1", "persistentvolumes"),
    STORAGE_CLASS("StorageClass", "/apis/storage.k8s.io/v1", "storageclasses"),
    CSI_DRIVER("CSIDriver", "/apis/storage.k8s.io/v1", "csidrivers"),
    CSI_NODE("CSINode", "/apis/storage.k8s.io/v1", "csinodes"),
    ATTACHMENT("VolumeAttachment", "/apis/storage.k8s.io/v1", "volumeattachments"),
    RUNTIME_CLASS("RuntimeClass", "/apis/node.k8s.io/v1", "runtimeclasses"),
    DEVICE_CLASS("DeviceClass", "/apis/resource.k8s.io/v1", "deviceclasses"),
    SLICE("ResourceSlice", "/apis/resource.k8s.io/v1", "resourceslices"),
    TAINT_RULE("DeviceTaintRule", "/apis/resource.k8s.io/v1alpha3", "devicetaintrules"),
    CAPACITY("CSIStorageCapacity", "/apis/storage.k8s.io/v1", "csistoragecapacities"),
    DEVICE_CLAIM("ResourceClaim", "/apis/resource.k8s.io/v1", "resourceclaims"),
    DEVICE_CLAIM_TEMPLATE("ResourceClaimTemplate", "/apis/resource.k8s.io/v1", "resourceclaimtemplates"),
    POD_GROUP("PodGroup", "/apis/scheduling.volcano.sh/v1beta1", "podgroups"),
    VOLUME_CLAIM("PersistentVolumeClaim", "/api/v1", "persistentvolumeclaims"),
    POD("Pod", "/api/v1", "pods");

    private final String kind;
    private final String prefix;
    private final String plural;

    ObjectKind(String kind, String prefix, String plural) {
        this.kind = kind;
        this.prefix = prefix;
        this.plural = plural;
    }

    static ObjectKind of(JsonNode object) {
        return Arrays.stream(values())
                .filter(kind -> kind.kind.equals(object.path("kind").asText()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("unknown kind in " + object));
    }

    /** An empty namespace gives the cluster-wide path. */
    String collectionPath(String namespace) {
        return prefix + (namespace.isEmpty() ? "" : "/namespaces/" + namespace) + "/" + plural;
    }
}
