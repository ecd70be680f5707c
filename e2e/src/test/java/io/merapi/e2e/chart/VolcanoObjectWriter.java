package io.merapi.e2e.chart;

import static io.merapi.e2e.chart.YamlDocuments.parse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.sandbox.kubelet.PodBehavior;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Creates objects in the state in which Volcano v1.15.1's webhook, controllers and scheduler leave them. Each job has
 * one task, w, whose pods request 1 CPU. The objects are raw JSON, so that Merapi's own types cannot hide a difference.
 */
record VolcanoObjectWriter(KubernetesClient client, String namespace, String node) {
    static final String QUEUE = "research";
    static final String TIMESTAMP = "2024-02-29T00:00:00Z";

    private static final String TASK = """
    name: w
    maxRetry: 3
    template:
      metadata: {}
      spec:
        restartPolicy: Never
        containers: [{name: main, image: busybox, resources: {requests: {cpu: "1"}}}]
    """;

    /** The phase that a pod is to reach. An {@code ABSENT} pod was never created, or has been deleted. */
    enum PodOutcome {
        ABSENT,
        PENDING,
        RUNNING,
        SUCCEEDED,
        FAILED;

        String field() {
            return name().toLowerCase(Locale.ROOT);
        }

        String phase() {
            return name().charAt(0) + field().substring(1);
        }
    }

    void createQueues() {
        for (String name : List.of("root", "default", QUEUE)) {
            create(object("scheduling.volcano.sh/v1beta1", "Queue", name, """
    spec: {weight: 1, reclaimable: %s, guarantee: {}, dequeueStrategy: traverse %s}
    status: {state: Open, reservation: {}, allocated: {cpu: "0", memory: "0"}}
    """.formatted(
                            !name.equals("root"), name.equals("root") ? "" : ", parent: root")));
        }
    }

    /** A job spec with the defaults that Volcano's webhook fills in. */
    static ObjectNode jobSpec(int replicas) {
        var spec = (ObjectNode) parse("{schedulerName: volcano, maxRetry: 3, queue: " + QUEUE + "}");
        spec.put("minAvailable", replicas)
                .putArray("tasks")
                .add(((ObjectNode) parse(TASK)).put("replicas", replicas).put("minAvailable", replicas));
        return spec;
    }

    /**
     * Creates a Job with its PodGroup, its pods and its plugins' objects. {@code more} is merged into the Job. An empty
     * {@code groupPhase} creates no PodGroup.
     */
    JsonNode createJob(String name, String phase, String groupPhase, String more, PodOutcome... pods) {
        ObjectNode unsaved = object("batch.volcano.sh/v1alpha1", "Job", name, """
    status:
      state: {phase: %1$s, lastTransitionTime: "%2$s"}
      conditions: [{status: %1$s, lastTransitionTime: "%2$s"}]
    """.formatted(phase, TIMESTAMP));
        MergePatch.apply(unsaved.set("spec", jobSpec(pods.length)), parse(more));
        ObjectNode status = unsaved.withObject("/status").set("minAvailable", unsaved.at("/spec/minAvailable"));
        for (PodOutcome pod : pods) {
            if (pod != PodOutcome.ABSENT) {
                increment(status, pod.field());
                increment(status.withObject("/taskStatusCount/w/phase"), pod.phase());
            }
        }
        unsaved.at("/spec/plugins")
                .fieldNames()
                .forEachRemaining(
                        plugin -> status.withObject("/controlledResources").put("plugin-" + plugin, plugin));
        JsonNode job = create(unsaved);
        if (job.at("/spec/plugins").has("svc")) {
            createPluginObjects(job, pods.length);
        }
        if (!groupPhase.isEmpty()) {
            ObjectNode group = group(
                    groupName(job),
                    job,
                    groupPhase,
                    job.at("/spec/minAvailable").asInt(),
                    pods);
            group.withObject("/spec/minTaskMember").put("w", pods.length);
            create(group);
        }
        for (int index = 0; index < pods.length; index++) {
            if (pods[index] != PodOutcome.ABSENT) {
                create(pod(job, index, pods[index]));
            }
        }
        return job;
    }

    /** Creates a pod that belongs to no Job, and the PodGroup that Volcano's controller would create for it. */
    void createBarePod(String name) {
        ObjectNode unsaved =
                object("v1", "Pod", name, "{}").set("spec", parse(TASK).at("/template/spec"));
        unsaved.withObject("/spec").put("schedulerName", "volcano").put("nodeName", node);
        JsonNode pod = create(unsaved);
        String group = "podgroup-" + pod.at("/metadata/uid").asText();
        create(MergePatch.apply(group(group, pod, "Running", 1, PodOutcome.RUNNING), parse("spec: {queue: default}")));
        client.pods()
                .inNamespace(namespace)
                .withName(name)
                .patch(
                        PatchContext.of(PatchType.JSON_MERGE),
                        parse("metadata: {annotations: {scheduling.k8s.io/group-name: " + group + "}}")
                                .toString());
    }

    private ObjectNode group(String name, JsonNode owner, String phase, int minimum, PodOutcome... pods) {
        ObjectNode group = owned(owner, "scheduling.volcano.sh/v1beta1", "PodGroup", name, """
    spec:
      minMember: %1$d
      minResources: {count/pods: "%1$d", pods: "%1$d", cpu: "%1$d", requests.cpu: "%1$d"}
      queue: %2$s
    status:
      phase: %3$s
      conditions: [{status: "True", lastTransitionTime: "%4$s", transitionID: 0b7c6a52-57d1-4c0e-9d3a-6f1d2f8e4a10, %5$s}]
    """.formatted(
                minimum,
                QUEUE,
                phase,
                TIMESTAMP,
                phase.equals("Running") ? "type: Scheduled" : "type: Unschedulable, reason: NotEnoughResources"));
        Stream.of(pods)
                .filter(pod -> pod != PodOutcome.ABSENT && pod != PodOutcome.PENDING)
                .forEach(pod -> increment(group.withObject("/status"), pod.field()));
        return group;
    }

    private ObjectNode pod(JsonNode job, int index, PodOutcome outcome) {
        String name = name(job);
        ObjectNode pod = owned(job, "v1", "Pod", name + "-w-" + index, """
    metadata:
      labels:
        volcano.sh/job-name: %1$s
        volcano.sh/job-namespace: %2$s
        volcano.sh/queue-name: %3$s
        volcano.sh/task-index: "%4$d"
        volcano.sh/task-spec: w
      annotations:
        scheduling.k8s.io/group-name: %5$s
        volcano.sh/job-name: %1$s
        volcano.sh/job-retry-count: "%6$d"
        volcano.sh/job-version: "%6$d"
        volcano.sh/queue-name: %3$s
        volcano.sh/task-index: "%4$d"
        volcano.sh/task-spec: w
        volcano.sh/template-uid: %1$s-w
    """.formatted(
                        name,
                        namespace,
                        QUEUE,
                        index,
                        groupName(job),
                        job.at("/status/retryCount").asInt()));
        ObjectNode spec =
                ((ObjectNode) job.at("/spec/tasks/0/template/spec").deepCopy()).put("schedulerName", "volcano");
        pod.set("spec", outcome == PodOutcome.PENDING ? spec : spec.put("nodeName", node));
        if (job.at("/spec/plugins").has("svc")) {
            MergePatch.apply(spec, parse("""
    hostname: %1$s-w-%2$d
    subdomain: %1$s
    volumes: [{name: %1$s-svc, configMap: {name: %1$s-svc}}, {name: %1$s-ssh, secret: {secretName: %1$s-ssh}}]
    """.formatted(name, index)));
        }
        if (outcome == PodOutcome.SUCCEEDED || outcome == PodOutcome.FAILED) {
            pod.withObject("/metadata/annotations")
                    .put(PodBehavior.DURATION, "0s")
                    .put(PodBehavior.EXIT_CODE, outcome == PodOutcome.FAILED ? "1" : "0");
        }
        return pod;
    }

    /** Creates the ConfigMap, Service, NetworkPolicy and Secret of the svc and ssh plugins. */
    private void createPluginObjects(JsonNode job, int replicas) {
        String name = name(job);
        String selector = "{volcano.sh/job-name: %s, volcano.sh/job-namespace: %s}".formatted(name, namespace);
        List<String> hosts = IntStream.range(0, replicas)
                .mapToObj(index -> name + "-w-" + index + "." + name)
                .toList();
        ObjectNode files = owned(job, "v1", "ConfigMap", name + "-svc", "{}");
        files.putObject("data")
                .put("w.host", String.join("\n", hosts))
                .put("VC_W_HOSTS", String.join(",", hosts))
                .put("VC_W_NUM", Integer.toString(replicas));
        create(files);
        create(owned(job, "v1", "Service", name, "spec: {clusterIP: None, selector: %s}".formatted(selector)));
        create(owned(
                job,
                "networking.k8s.io/v1",
                "NetworkPolicy",
                name,
                "spec: {policyTypes: [Ingress], podSelector: {matchLabels: %1$s}, ingress: [{from: [{podSelector: {matchLabels: %1$s}}]}]}"
                        .formatted(selector)));
        create(owned(
                job,
                "v1",
                "Secret",
                name + "-ssh",
                "stringData: {id_rsa: private, id_rsa.pub: public, authorized_keys: public, config: hosts}"));
    }

    static ObjectNode object(String apiVersion, String kind, String name, String yaml) {
        ObjectNode object =
                ((ObjectNode) parse(yaml)).put("apiVersion", apiVersion).put("kind", kind);
        object.withObject("/metadata").put("name", name);
        return object;
    }

    private static ObjectNode owned(JsonNode owner, String apiVersion, String kind, String name, String yaml) {
        ObjectNode object = object(apiVersion, kind, name, yaml);
        object.withObject("/metadata").set("ownerReferences", parse(controlledBy(owner)));
        return object;
    }

    /** Returns an ownerReferences list, as YAML, with this object as the controller. */
    static String controlledBy(JsonNode owner) {
        return "[{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true, blockOwnerDeletion: true}]"
                .formatted(
                        owner.get("apiVersion"),
                        owner.get("kind"),
                        owner.at("/metadata/name"),
                        owner.at("/metadata/uid"));
    }

    /** Creates the object, writes its status, and returns what the API server stored. */
    JsonNode create(ObjectNode object) {
        String kind = object.get("kind").asText();
        if (!kind.equals("Queue")) {
            object.withObject("/metadata").put("namespace", namespace);
        }
        GenericKubernetesResource stored = client.resource(
                        Json.MAPPER.convertValue(object, GenericKubernetesResource.class))
                .create();
        if (object.has("status") && !kind.equals("PodGroup")) {
            stored.setAdditionalProperty("status", object.get("status"));
            stored = client.resource(stored).updateStatus();
        }
        return Json.MAPPER.valueToTree(stored);
    }

    private static String name(JsonNode object) {
        return object.at("/metadata/name").asText();
    }

    private static String groupName(JsonNode job) {
        return name(job) + "-" + job.at("/metadata/uid").asText();
    }

    private static void increment(ObjectNode counts, String field) {
        counts.put(field, counts.path(field).asInt() + 1);
    }
}
