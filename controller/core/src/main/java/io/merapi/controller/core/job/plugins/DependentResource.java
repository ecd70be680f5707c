package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.merapi.api.Json;
import io.merapi.api.Owners;
import io.merapi.api.batch.Job;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * An object that a job owns and its pods need, such as the Service of the svc plugin.
 *
 * @param fixed the top-level fields that are written only at creation
 * @param data the entries of a ConfigMap or Secret that are updated when the job is scaled
 */
public record DependentResource(Kind kind, String name, ObjectNode fixed, Map<String, String> data) {
    /**
     * An annotation with a hash of the data. The controller watches only metadata, and compares this to see whether the
     * data is current.
     */
    public static final String DIGEST = "merapi.io/data-digest";

    public enum Kind {
        SERVICE(Service.class),
        NETWORK_POLICY(NetworkPolicy.class),
        CONFIG_MAP(ConfigMap.class),
        SECRET(Secret.class),
        /** It holds users' data, so it stays until the job is deleted. */
        CLAIM(PersistentVolumeClaim.class);

        private final Class<? extends HasMetadata> type;

        Kind(Class<? extends HasMetadata> type) {
            this.type = type;
        }

        public Class<? extends HasMetadata> type() {
            return type;
        }

        /** Identifies the object within its namespace, such as "Service train". It also appears in messages. */
        public String key(String name) {
            return type.getSimpleName() + " " + name;
        }
    }

    static DependentResource withSpec(Kind kind, String name, JsonNode spec) {
        return new DependentResource(kind, name, Json.object().set("spec", spec), Map.of());
    }

    public String key() {
        return kind.key(name);
    }

    /** Empty if it has no data to keep up to date. */
    public String digest() {
        return fixed.path("metadata").path("annotations").path(DIGEST).asText("");
    }

    static DependentResource withData(Kind kind, String name, Map<String, String> secrets, Map<String, String> data) {
        ObjectNode fixed = Json.object();
        fixed.withObject("/metadata/annotations")
                .put(DIGEST, UUID.nameUUIDFromBytes(Json.bytes(data)).toString());
        secrets.forEach((key, value) -> fixed.withObjectProperty("stringData").put(key, value));
        return new DependentResource(kind, name, fixed, data);
    }

    /** Calls {@code newKeys} only for a Secret, and only if the job supplies no SSH keys itself. */
    public ObjectNode manifest(Job job, Supplier<SshKeyPair> newKeys) {
        ObjectNode manifest = fixed.deepCopy()
                .put("apiVersion", HasMetadata.getApiVersion(kind.type))
                .put("kind", kind.type.getSimpleName());
        ObjectNode metadata = manifest.withObjectProperty("metadata").put("name", name);
        metadata.putArray("ownerReferences").addPOJO(Owners.controlledBy(job));
        if (kind == Kind.SECRET && !manifest.has("stringData")) {
            newKeys.get().files().forEach(manifest.putObject("stringData")::put);
        }
        return withDataIn(manifest);
    }

    /** Brings the data of the object with this UID up to date. */
    public ObjectNode patch(String uid) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("uid", uid).putObject("annotations").put(DIGEST, digest());
        return withDataIn(patch);
    }

    private ObjectNode withDataIn(ObjectNode object) {
        data.forEach((key, value) -> object.withObjectProperty(kind == Kind.SECRET ? "stringData" : "data")
                .put(key, value));
        return object;
    }
}
