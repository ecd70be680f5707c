package io.merapi.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.merapi.api.Json;
import io.merapi.api.resources.Quantities;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import io.merapi.sandbox.host.SandboxException;
import io.merapi.sandbox.kubelet.SimulatedNodes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The objects that a new sandbox is filled with: nodes to simulate, and other objects, such as queues, that are applied
 * unchanged.
 */
public record InitialObjects(List<Node> nodes, List<JsonNode> others) {
    public static final InitialObjects EMPTY = new InitialObjects(List.of(), List.of());

    public static InitialObjects homelab(ProjectPaths project) {
        return new InitialObjects(
                read(project.example("homelab/nodes.yaml")).nodes(),
                Stream.of("homelab/setup/nvidia-runtime-class.yaml", "homelab/gpu-kinds.yaml", "homelab/queues.yaml")
                        .flatMap(file -> objectsIn(project.example(file)).stream())
                        .toList());
    }

    /**
     * Parses and validates a manifest file. This needs no cluster, so most mistakes are reported before one is started.
     */
    public static InitialObjects read(Path file) {
        var nodes = new LinkedHashMap<String, Node>();
        var others = new ArrayList<JsonNode>();
        for (JsonNode object : objectsIn(file)) {
            String kind = object.path("kind").asText();
            String name = object.at("/metadata/name").asText();
            try {
                if (name.isEmpty()) {
                    throw new IllegalArgumentException("metadata.name is missing");
                } else if (!kind.equals("Node")) {
                    others.add(object);
                } else if (nodes.put(name, node(object)) != null) {
                    throw new IllegalArgumentException("it is there twice");
                }
            } catch (IllegalArgumentException e) {
                throw new SandboxException(file + ": " + kind + " \"" + name + "\": " + e.getMessage(), e);
            }
        }
        if (nodes.isEmpty()) {
            throw new SandboxException(
                    file + " has no object of kind Node; for a cluster without nodes, say --nodes none");
        }
        return new InitialObjects(List.copyOf(nodes.values()), others);
    }

    /** kubectl does the parsing, so that a file means here exactly what it would mean to kubectl apply. */
    private static List<JsonNode> objectsIn(Path file) {
        requireLineFeeds(file);
        var kubectl = new ProcessBuilder(
                Executables.require("kubectl").toString(),
                "patch",
                "--local",
                "--kubeconfig=/dev/null",
                "--type=merge",
                "--patch={}",
                "--output=json",
                "--filename=-");
        CommandResult parsed = CommandResult.run(kubectl.redirectInput(file.toFile()), "");
        if (!parsed.ok()) {
            throw new SandboxException(file + " is not a manifest like examples/homelab/nodes.yaml: "
                    + parsed.stderr().strip().replace("STDIN", file.toString()));
        }
        try (var objects = Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(parsed.stdout())) {
            return objects.readAll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Rejects a file whose lines end in CR alone, because kubectl would silently stop after its first document. */
    private static void requireLineFeeds(Path file) {
        try {
            String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
            if (bytes.contains("\r") && !bytes.contains("\n")) {
                throw new SandboxException(file + " ends its lines with CR alone; save it with LF or CRLF");
            }
        } catch (IOException e) {
            throw new SandboxException("cannot read " + file, e);
        }
    }

    private static Node node(JsonNode object) {
        JsonNode status = object.path("status");
        for (String resource : List.of(Quantities.CPU, Quantities.MEMORY)) {
            if (!status.path("allocatable").has(resource)
                    && !status.path("capacity").has(resource)) {
                throw new IllegalArgumentException("status.allocatable." + resource + " is missing");
            }
        }
        for (String field : List.of("allocatable", "capacity")) {
            status.path(field).forEachEntry((resource, quantity) -> {
                try {
                    Quantities.parse(quantity.asText());
                } catch (IllegalArgumentException e) {
                    throw new IllegalArgumentException("status." + field + "." + resource + ": " + e.getMessage(), e);
                }
            });
        }
        Node node = Json.MAPPER.convertValue(object, Node.class);
        // Dropping the resourceVersion lets users pass in the output of "kubectl get nodes -o yaml".
        node.getMetadata().setResourceVersion(null);
        return node;
    }

    public void install(Sandbox sandbox) {
        for (Node node : nodes) {
            try {
                SimulatedNodes.register(sandbox.client(), node);
            } catch (KubernetesClientException e) {
                throw new SandboxException(
                        "Node \"" + node.getMetadata().getName() + "\" was refused: "
                                + (e.getStatus() == null
                                        ? e.getMessage()
                                        : e.getStatus().getMessage()),
                        e);
            }
        }
        if (!others.isEmpty()) {
            String list = Json.text(Map.of("apiVersion", "v1", "kind", "List", "items", others));
            new Kubectl(sandbox, "default")
                    .runWithInput(list, "apply", "--filename=-")
                    .orThrow();
            sandbox.awaitQueues(others.stream()
                    .filter(object -> object.path("kind").asText().equals("Queue"))
                    .map(queue -> queue.at("/metadata/name").asText())
                    .toList());
        }
    }
}
