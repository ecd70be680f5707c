package io.merapi.e2e.differential;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds one case: a pod and a small cluster, to which the generators add. Objects are written in YAML's flow style, so
 * a Java list of strings can be formatted straight into them. In that YAML, {@code $} is replaced by the case's name.
 * Every name and label value that could match another case's objects must contain it.
 */
final class CaseBuilder {
    static final String CASE = "case";
    static final String HOST = "kubernetes.io/hostname";
    static final String ZONE = "topology.kubernetes.io/zone";
    /** A topology key that the nodes of no other case have. */
    static final String RACK = "$.test/rack";

    private static final YAMLMapper YAML = new YAMLMapper();

    private final String name;
    private final SeededRandom random;
    private final CaseNamespaces namespaces;
    private final List<ObjectNode> clusterObjects = new ArrayList<>();
    private final List<ObjectNode> nodes = new ArrayList<>();
    private final ObjectNode pod;
    private int nextId;

    CaseBuilder(String name, SeededRandom random, CaseNamespaces namespaces, int nodeCount) {
        this.name = name;
        this.random = random;
        this.namespaces = namespaces;
        for (int index = 0; index < nodeCount; index++) {
            addNode();
        }
        pod = parse("""
            {apiVersion: v1, kind: Pod, metadata: {name: $, namespace: %s, labels: {case: $}},
             spec: {nodeSelector: {pool: $}, automountServiceAccountToken: false,
                    containers: [{name: main, image: none, resources: {requests: {cpu: 100m}}}]}}
            """.formatted(namespaces.home()));
    }

    String name() {
        return name;
    }

    SeededRandom random() {
        return random;
    }

    CaseNamespaces namespaces() {
        return namespaces;
    }

    /** The pod to be placed. */
    ObjectNode pod() {
        return pod;
    }

    ObjectNode spec() {
        return pod.withObject("/spec");
    }

    List<ObjectNode> nodes() {
        return List.copyOf(nodes);
    }

    /** Everything but the pod to be placed. */
    List<ObjectNode> clusterObjects() {
        return List.copyOf(clusterObjects);
    }

    ObjectNode addNode() {
        String host = "$-n" + nodes.size();
        ObjectNode node = add("v1", "Node", host, """
            metadata: {labels: {pool: $, %s: %s}}, spec: {taints: []},
            status: {allocatable: {cpu: 64, memory: 64Gi, pods: 110}, conditions: [{type: Ready, status: 'True'}]}
            """.formatted(HOST, host));
        for (String key : List.of(ZONE, RACK)) {
            if (random.chance(90)) {
                label(node, key, randomDomain());
            }
        }
        nodes.add(node);
        return node;
    }

    /** Returns one of three values for a zone or rack label. */
    String randomDomain() {
        return random.pick("$-a", "$-b", "$-c");
    }

    /** A pod that is already bound. It tolerates every taint, or the controller manager might evict it. */
    ObjectNode addBoundPod(ObjectNode node) {
        return addNamespaced("v1", "Pod", uniqueName("bound"), """
            spec: {nodeName: %s, automountServiceAccountToken: false, tolerations: [{operator: Exists}],
                   containers: [{name: main, image: none}]}
            """.formatted(nameOf(node)));
    }

    /** Makes about 10% of bound pods finished, and about 15% terminating. */
    void maybeEndOrTerminate(ObjectNode boundPod) {
        if (random.chance(10)) {
            merge(boundPod, "status: {phase: %s}".formatted(random.pick("Succeeded", "Failed")));
        } else if (random.chance(15)) {
            merge(boundPod, "metadata: {deletionGracePeriodSeconds: 3600}");
        }
    }

    ObjectNode add(String apiVersion, String kind, String objectName, String fields) {
        ObjectNode object = parse("{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {case: $}}}"
                .formatted(apiVersion, kind, objectName));
        clusterObjects.add(merge(object, fields));
        return object;
    }

    ObjectNode addNamespaced(String apiVersion, String kind, String objectName, String fields) {
        return merge(add(apiVersion, kind, objectName, fields), "metadata: {namespace: " + namespaces.home() + "}");
    }

    String uniqueName(String word) {
        return "$-" + word + nextId++;
    }

    void label(ObjectNode object, String key, String value) {
        object.withObject("/metadata/labels").put(key.replace("$", name), value.replace("$", name));
    }

    /** Merges maps at every depth, and appends to lists. */
    ObjectNode merge(ObjectNode object, String fields) {
        try {
            return YAML.readerForUpdating(object).readValue("{" + fields.replace("$", name) + "}");
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(fields, e);
        }
    }

    private ObjectNode parse(String yaml) {
        try {
            return YAML.readValue(yaml.replace("$", name), ObjectNode.class);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(yaml, e);
        }
    }

    static ObjectNode mainContainer(ObjectNode pod) {
        return pod.withObject("/spec/containers/0");
    }

    static String nameOf(JsonNode object) {
        return object.at("/metadata/name").asText();
    }
}
