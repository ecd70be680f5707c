package io.merapi.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;

/** One call to the API server. Unless {@code wholeReply} is set, only the object's metadata comes back. */
public record Request(String method, String path, String contentType, String body, boolean wholeReply) {
    private static final String JSON = "application/json";

    public static Request get(String path) {
        return new Request("GET", path, JSON, "", true);
    }

    public static Request post(String path, Object body) {
        return new Request("POST", path, JSON, Json.text(body), false);
    }

    /** A patch that names metadata.uid or metadata.resourceVersion applies only to that object or version. */
    public static Request mergePatch(String path, Object patch) {
        return new Request("PATCH", path, "application/merge-patch+json", Json.text(patch), false);
    }

    public static Request strategicPatch(String path, Object patch) {
        return new Request("PATCH", path, "application/strategic-merge-patch+json", Json.text(patch), false);
    }

    /** Deletes the object with this UID, and never a successor of the same name. */
    public static Request delete(String path, String uid) {
        ObjectNode options = Json.object().put("propagationPolicy", "Background");
        options.putObject("preconditions").put("uid", uid);
        return new Request("DELETE", path, JSON, Json.text(options), false);
    }
}
