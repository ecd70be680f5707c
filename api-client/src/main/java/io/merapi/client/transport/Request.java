package io.merapi.client.transport;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.client.protobuf.ProtobufReader;

/**
 * One request to the API server. A write gets back only the object's metadata, unless it asks {@link #withFullReply}.
 *
 * <p>There is no PUT, on purpose. fabric8's {@code HasMetadataOperation} fetches a fresh resourceVersion for {@code
 * update} and {@code replace}, and so overwrites other writers; we know of no upstream issue. A patch changes only its
 * own fields.
 */
public record Request(String method, String path, String contentType, String body, String accept) {
    public static final String JSON = "application/json";

    /** Asks for the reply that is cheapest for the API server to encode. */
    private static final String METADATA_ONLY =
            ProtobufReader.MEDIA_TYPE + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + JSON;

    public static Request get(String path) {
        return get(path, JSON);
    }

    public static Request get(String path, String accept) {
        return new Request("GET", path, JSON, "", accept);
    }

    public static Request post(String path, Object body) {
        return postJson(path, Json.text(body));
    }

    public static Request postJson(String path, String json) {
        return new Request("POST", path, JSON, json, METADATA_ONLY);
    }

    /** A patch that names metadata.uid or metadata.resourceVersion applies only to that object or version. */
    public static Request mergePatch(String path, Object patch) {
        return new Request("PATCH", path, "application/merge-patch+json", Json.text(patch), METADATA_ONLY);
    }

    public static Request jsonPatch(String path, Object operations) {
        return new Request("PATCH", path, "application/json-patch+json", Json.text(operations), METADATA_ONLY);
    }

    public static Request strategicPatch(String path, Object patch) {
        return new Request("PATCH", path, "application/strategic-merge-patch+json", Json.text(patch), METADATA_ONLY);
    }

    /**
     * A forced server-side apply: it creates the object or sets these fields, whoever owned them, and removes those
     * that this manager set before.
     */
    public static Request apply(String path, String manager, Object manifest) {
        return new Request(
                "PATCH",
                path + "?force=true&fieldManager=" + manager,
                "application/apply-patch+yaml",
                Json.text(manifest),
                METADATA_ONLY);
    }

    /** Deletes the object with this UID, and never a successor of the same name. */
    public static Request delete(String path, String uid) {
        ObjectNode options = Json.object().put("propagationPolicy", "Background");
        options.putObject("preconditions").put("uid", uid);
        return new Request("DELETE", path, JSON, Json.text(options), METADATA_ONLY);
    }

    /** Deletes the object only if it has this UID, and is still at this resourceVersion. */
    public static Request delete(String path, String uid, String version) {
        ObjectNode options = Json.object().put("propagationPolicy", "Background");
        options.putObject("preconditions").put("uid", uid).put("resourceVersion", version);
        return new Request("DELETE", path, JSON, Json.text(options), METADATA_ONLY);
    }

    /**
     * Like {@link #delete}, with no grace period: a pod is removed without waiting for its kubelet. Its finalizers
     * still apply.
     */
    public static Request forceDelete(String path, String uid) {
        return deleteWithin(path, uid, 0);
    }

    /** Like {@link #delete}, with this grace period. It also shortens that of a pod which is already terminating. */
    public static Request deleteWithin(String path, String uid, int graceSeconds) {
        ObjectNode options =
                Json.object().put("propagationPolicy", "Background").put("gracePeriodSeconds", graceSeconds);
        options.putObject("preconditions").put("uid", uid);
        return new Request("DELETE", path, JSON, Json.text(options), METADATA_ONLY);
    }

    /**
     * Deletes the object only if it is still at this resourceVersion. It stays until all of its dependents are deleted.
     */
    public static Request deleteInForeground(String path, String version) {
        ObjectNode options = Json.object().put("propagationPolicy", "Foreground");
        options.putObject("preconditions").put("resourceVersion", version);
        return new Request("DELETE", path, JSON, Json.text(options), METADATA_ONLY);
    }

    /** The same request, answered with the whole object in JSON. */
    public Request withFullReply() {
        return new Request(method, path, contentType, body, JSON);
    }
}
