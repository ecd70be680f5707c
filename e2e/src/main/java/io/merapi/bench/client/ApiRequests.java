package io.merapi.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.merapi.api.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The API requests of the benchmarks, all in the namespace {@code default}. Pods are sent as protobuf, which is
 * cheapest for the API server.
 */
public final class ApiRequests {
    public static final String PODS = "/api/v1/namespaces/default/pods";
    public static final String JOBS = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs";
    public static final String POD_GROUPS = "/apis/scheduling.volcano.sh/v1beta1/namespaces/default/podgroups";

    private static final String METADATA = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    private static final String ACCEPT_METADATA_ONLY =
            HttpConnection.PROTOBUF + METADATA + "," + HttpConnection.PROTOBUF;
    private static final byte[] NO_GRACE_PERIOD = "{\"gracePeriodSeconds\":0}".getBytes(UTF_8);

    private ApiRequests() {}

    /** Returns the pod as it was stored. */
    public static byte[] createPod(HttpConnection connection, String name, ProtoMessage spec) throws IOException {
        return createPod(connection, ProtoMessage.EMPTY.with(1, name), spec);
    }

    public static byte[] createPod(HttpConnection connection, ProtoMessage metadata, ProtoMessage spec)
            throws IOException {
        ProtoMessage pod = ProtoMessage.EMPTY.with(1, metadata).with(2, spec);
        return connection.send("POST", PODS, HttpConnection.PROTOBUF, HttpConnection.PROTOBUF, pod.toEnvelope("Pod"));
    }

    public static void bind(HttpConnection connection, String pod, String node) throws IOException {
        ProtoMessage binding =
                ProtoMessage.EMPTY.with(1, ProtoMessage.EMPTY.with(1, pod)).with(2, ProtoMessage.EMPTY.with(3, node));
        connection.send(
                "POST",
                PODS + "/" + pod + "/binding",
                HttpConnection.PROTOBUF,
                HttpConnection.PROTOBUF,
                binding.toEnvelope("Binding"));
    }

    public static void markUnschedulable(HttpConnection connection, String name, byte[] created) throws IOException {
        ProtoMessage condition = ProtoMessage.EMPTY
                .with(1, "PodScheduled")
                .with(2, "False")
                .with(5, "Unschedulable")
                .with(6, "no node matches");
        updateStatus(connection, name, created, ProtoMessage.EMPTY.with(2, condition));
    }

    /**
     * Uses an update, which is cheaper for the API server than a patch. The new status is appended to the stored pod as
     * a second field, which protobuf merges into the first.
     */
    public static void updateStatus(HttpConnection connection, String name, byte[] created, ProtoMessage status)
            throws IOException {
        byte[] pod = ProtoMessage.unwrap(ByteString.copyFrom(created))
                .with(3, status)
                .toEnvelope("Pod");
        connection.send("PUT", PODS + "/" + name + "/status", HttpConnection.PROTOBUF, HttpConnection.PROTOBUF, pod);
    }

    public static void patchStatus(HttpConnection connection, String pod, String status) throws IOException {
        byte[] patch = ("{\"status\":" + status + "}").getBytes(UTF_8);
        connection.send(
                "PATCH",
                PODS + "/" + pod + "/status",
                HttpConnection.PROTOBUF,
                "application/strategic-merge-patch+json",
                patch);
    }

    public static void createJob(HttpConnection connection, JsonNode job) throws IOException {
        connection.send("POST", JOBS, ACCEPT_METADATA_ONLY, HttpConnection.JSON, Json.bytes(job));
    }

    public static void delete(HttpConnection connection, String collection, String name) throws IOException {
        try {
            connection.send(
                    "DELETE", collection + "/" + name, ACCEPT_METADATA_ONLY, HttpConnection.JSON, NO_GRACE_PERIOD);
        } catch (HttpConnection.StatusException e) {
            if (e.status != 404) {
                throw e;
            }
        }
    }

    public static List<String> listNames(HttpConnection connection, String collection) throws IOException {
        return items(connection.get(
                        collection, HttpConnection.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"))
                .map(item -> item.at("/metadata/name").asText())
                .toList();
    }

    public static List<JsonNode> list(HttpConnection connection, String collection) throws IOException {
        return items(connection.get(collection, HttpConnection.JSON)).toList();
    }

    private static Stream<JsonNode> items(byte[] list) throws IOException {
        return Json.MAPPER.readTree(list).path("items").valueStream();
    }
}
