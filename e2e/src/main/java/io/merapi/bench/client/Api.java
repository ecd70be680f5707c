package io.merapi.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.merapi.api.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The requests that the benchmark makes, all in the namespace default. Pods go as protobuf, which costs the server least. */
public final class Api {
    public static final String PODS = "/api/v1/namespaces/default/pods";
    public static final String JOBS = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs";
    public static final String GROUPS = "/apis/scheduling.volcano.sh/v1beta1/namespaces/default/podgroups";

    private static final String METADATA = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    private static final String SHORT_REPLY = Connection.PROTOBUF + METADATA + "," + Connection.PROTOBUF;
    private static final byte[] AT_ONCE = "{\"gracePeriodSeconds\":0}".getBytes(UTF_8);

    private Api() {}

    /** Returns the pod as it was stored. */
    public static byte[] createPod(Connection connection, String name, Proto spec) throws IOException {
        return createPod(connection, Proto.EMPTY.with(1, name), spec);
    }

    public static byte[] createPod(Connection connection, Proto metadata, Proto spec) throws IOException {
        Proto pod = Proto.EMPTY.with(1, metadata).with(2, spec);
        return connection.send("POST", PODS, Connection.PROTOBUF, Connection.PROTOBUF, pod.enveloped("Pod"));
    }

    public static void bind(Connection connection, String pod, String node) throws IOException {
        Proto binding = Proto.EMPTY.with(1, Proto.EMPTY.with(1, pod)).with(2, Proto.EMPTY.with(3, node));
        connection.send(
                "POST",
                PODS + "/" + pod + "/binding",
                Connection.PROTOBUF,
                Connection.PROTOBUF,
                binding.enveloped("Binding"));
    }

    public static void markUnschedulable(Connection connection, String name, byte[] created) throws IOException {
        Proto condition = Proto.EMPTY
                .with(1, "PodScheduled")
                .with(2, "False")
                .with(5, "Unschedulable")
                .with(6, "no node matches");
        updateStatus(connection, name, created, Proto.EMPTY.with(2, condition));
    }

    /** An update costs the API server less than a patch. A second status after the pod's own is merged into that. */
    public static void updateStatus(Connection connection, String name, byte[] created, Proto status)
            throws IOException {
        byte[] pod = Proto.unwrap(ByteString.copyFrom(created)).with(3, status).enveloped("Pod");
        connection.send("PUT", PODS + "/" + name + "/status", Connection.PROTOBUF, Connection.PROTOBUF, pod);
    }

    public static void patchStatus(Connection connection, String pod, String status) throws IOException {
        byte[] patch = ("{\"status\":" + status + "}").getBytes(UTF_8);
        connection.send(
                "PATCH",
                PODS + "/" + pod + "/status",
                Connection.PROTOBUF,
                "application/strategic-merge-patch+json",
                patch);
    }

    public static void createJob(Connection connection, JsonNode job) throws IOException {
        connection.send("POST", JOBS, SHORT_REPLY, Connection.JSON, Json.bytes(job));
    }

    public static void delete(Connection connection, String collection, String name) throws IOException {
        try {
            connection.send("DELETE", collection + "/" + name, SHORT_REPLY, Connection.JSON, AT_ONCE);
        } catch (Connection.Refused e) {
            if (e.status != 404) {
                throw e;
            }
        }
    }

    public static List<String> names(Connection connection, String collection) throws IOException {
        return items(connection.get(collection, Connection.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"))
                .map(item -> item.at("/metadata/name").asText())
                .toList();
    }

    public static List<JsonNode> list(Connection connection, String collection) throws IOException {
        return items(connection.get(collection, Connection.JSON)).toList();
    }

    private static Stream<JsonNode> items(byte[] list) throws IOException {
        return Json.MAPPER.readTree(list).path("items").valueStream();
    }
}
