package io.merapi.cli.why;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobProgress;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.manifests.ManifestValidator;
import io.merapi.cli.objects.Access;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.objects.QueuePolicies;
import io.merapi.cli.resize.ResourceEdit;
import io.merapi.cli.worldsize.FixedWorldSize;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Searches for changes to the job itself that would start it: its minimum, queue, requests, constraints and priority.
 */
record JobRemedies(
        ClusterSnapshot cluster, ExplainedWorkload workload, RemedySimulator simulator, KubectlRemedyFactory kubectl) {
    private static final int MAX_ALTERNATIVES = 8;
    private static final long MEBIBYTE = 1 << 20;

    /** One container's request for one resource. {@code container} is empty if it is the only one of its task. */
    record ContainerRequest(String task, String container, String resource, long amount) {
        String holder() {
            return (container.isEmpty() ? "" : "container " + container + " in ") + "each pod of task " + task;
        }

        ResourceEdit changeTo(String newAmount, StoredObject job) {
            return new ResourceEdit(job.spec().path("tasks").size() > 1 ? task : "", container, resource, newAmount);
        }
    }

    /** The searches, the least intrusive change first. They are lazy, because each runs simulations. */
    List<Supplier<Optional<WaitExplanation.Suggestion>>> searches(String scarceResource) {
        var gpus = new GpuRemedies(cluster, workload, simulator, kubectl, this);
        return List.of(
                () -> simulator.firstThatWorks(
                        editable().flatMap(group -> TimeLimitAdvice.raiseLimit(group, kubectl)).stream()),
                gpus::recreatePods,
                new RunningEstimateRemedies(cluster, simulator, kubectl, this)::endBeforeNodeReservation,
                this::lowerMinimum,
                this::otherQueue,
                this::allowedPriority,
                gpus::lessMemory,
                () -> lowerRequests(scarceResource),
                gpus::allowMix,
                gpus::shareCards,
                this::relaxConstraints,
                this::higherPriority);
    }

    /**
     * The object that the user may edit. A PodGroup with an owner is not, because its controller would undo the edit.
     */
    Optional<StoredObject> editable() {
        return Optional.ofNullable(workload.job() != null ? workload.job() : workload.group())
                .filter(object ->
                        object.kind() == Job.class || object.controller().isMissingNode());
    }

    /** The vcjob, if its queue, resources and placement may still be edited. */
    Optional<StoredObject> notStartedJob() {
        return Optional.ofNullable(workload.job()).filter(job -> !JobProgress.hasStarted(job.json()));
    }

    private boolean hasFixedWorldSize(StoredObject object) {
        return object.kind() == Job.class
                ? FixedWorldSize.ofJob(object)
                : FixedWorldSize.ofGroup(object, workload.podsIn(cluster).toList());
    }

    private Optional<WaitExplanation.Suggestion> lowerMinimum() {
        return editable()
                .filter(object -> !workload.hasOnlyExtraPodsPending() && !hasFixedWorldSize(object))
                .flatMap(object -> {
                    String field = object.kind() == Job.class ? "minAvailable" : "minMember";
                    long minimum = object.json().at("/spec/" + field).asLong();
                    return minimum <= 1
                            ? Optional.empty()
                            : simulator.mildestThatWorks(minimum - 1, 1, pods -> {
                                ObjectNode patch = KubectlRemedyFactory.patchSetting("/spec/" + field, pods);
                                if (object.json().path("spec").has("minResources")) {
                                    patch.withObjectProperty("spec").putNull("minResources");
                                }
                                return kubectl.patch(
                                        "fits with " + field + " " + pods + ", if its pods can work without the rest",
                                        object,
                                        patch);
                            });
                });
    }

    private Optional<WaitExplanation.Suggestion> otherQueue() {
        if (!seesPolicies()) {
            return Optional.empty();
        }
        QueueTree<StoredObject> tree = QueueObjects.tree(cluster);
        var policies = new QueuePolicies(cluster);
        Stream<String> queues = cluster.all(Queue.class).stream()
                .map(StoredObject::name)
                .filter(name -> tree.isLeaf(name) && !name.equals(workload.queue()))
                .filter(name -> policies.mayUse(workload.object().namespace(), name))
                .limit(MAX_ALTERNATIVES);
        return notStartedJob()
                .or(() -> editable()
                        .filter(object -> object.kind() == PodGroup.class && !workload.hasOnlyExtraPodsPending()))
                .flatMap(object -> simulator.firstThatWorks(queues.map(queue -> move(object, queue))));
    }

    private Remedy move(StoredObject object, String queue) {
        ObjectNode patch = KubectlRemedyFactory.patchSetting("/spec/queue", queue);
        // Without this annotation, admission would give a PodGroup its namespace's queue again.
        if (object.kind() == PodGroup.class && queue.equals(Keys.DEFAULT_QUEUE)) {
            patch.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, queue);
        }
        return kubectl.patch("fits in queue " + queue, object, patch);
    }

    /** For a class that the queue's policy refuses: the highest that it lists, or else no class. */
    private Optional<WaitExplanation.Suggestion> allowedPriority() {
        var policies = new QueuePolicies(cluster);
        return editable()
                .filter(object -> !policies.allowsClass(workload.queue(), object.text("/spec/priorityClassName")))
                .flatMap(object -> simulator.firstThatWorks(Stream.concat(
                        cluster.all(PriorityClass.class).stream()
                                .filter(each -> policies.allowsClass(workload.queue(), each.name()))
                                .max(Comparator.comparingLong(JobRemedies::value))
                                .map(each -> withClass(object, each.name()))
                                .stream(),
                        Stream.of(kubectl.patch(
                                "starts without a priorityClassName",
                                object,
                                KubectlRemedyFactory.patchSetting("/spec/priorityClassName", null))))));
    }

    private Remedy withClass(StoredObject object, String name) {
        return kubectl.patch(
                "starts with priorityClassName " + name,
                object,
                KubectlRemedyFactory.patchSetting("/spec/priorityClassName", name));
    }

    private Optional<WaitExplanation.Suggestion> higherPriority() {
        var policies = new QueuePolicies(cluster);
        return editable().filter(_ -> seesPolicies()).flatMap(object -> {
            long own = cluster.find(PriorityClass.class, object.text("/spec/priorityClassName"))
                    .map(JobRemedies::value)
                    .orElse(0L);
            return simulator.firstThatWorks(cluster.all(PriorityClass.class).stream()
                    .filter(each -> value(each) > own
                            && !each.name().startsWith("system-")
                            && !each.name().equals("merapi")
                            && policies.allowsClass(workload.queue(), each.name()))
                    .sorted(Comparator.comparingLong(JobRemedies::value))
                    .limit(MAX_ALTERNATIVES)
                    .map(each -> withClass(object, each.name())));
        });
    }

    /** Without the policies, a simulation would allow a queue or a class that the real cluster denies. */
    private boolean seesPolicies() {
        return simulator.userHas(
                List.of(Access.to("list", QueuePolicy.class, "", ""), Access.to("list", Namespace.class, "", "")));
    }

    private static long value(StoredObject priorityClass) {
        return priorityClass.json().path("value").asLong();
    }

    /** A job with a fixed world size keeps its GPUs and other devices, since it usually starts one rank on each. */
    private Optional<WaitExplanation.Suggestion> lowerRequests(String scarceResource) {
        return notStartedJob()
                .flatMap(job -> containerRequests(job).stream()
                        .filter(request -> !request.resource().equals(Keys.GPU_MEMORY))
                        .filter(request -> !request.resource().contains("/") || !hasFixedWorldSize(job))
                        .sorted(Comparator.<ContainerRequest, Boolean>comparing(
                                        request -> !request.resource().equals(scarceResource))
                                .thenComparingLong(request -> -request.amount()))
                        .limit(MAX_ALTERNATIVES)
                        .flatMap(request -> lower(request, job).stream())
                        .findFirst());
    }

    private Optional<WaitExplanation.Suggestion> lower(ContainerRequest request, StoredObject job) {
        long unit = stepSize(request.resource(), request.amount());
        long steps = Math.ceilDiv(request.amount(), unit) - 1;
        return steps < 1
                ? Optional.empty()
                : simulator.mildestThatWorks(steps, 1, step -> {
                    String amount = Quantities.format(request.resource(), step * unit);
                    return kubectl.resize(
                            "fits with " + amount + " " + request.resource() + " for " + request.holder(),
                            job,
                            List.of(request.changeTo(amount, job)));
                });
    }

    /** The step by which a request is lowered, chosen so that the suggested amount is a round number. */
    static long stepSize(String resource, long amount) {
        if (resource.equals(Quantities.CPU)) {
            return amount >= 2_000 ? 1_000 : 100;
        }
        if (Quantities.countsBytes(resource) || resource.equals(Keys.GPU_MEMORY)) {
            return amount >= 2_048 * MEBIBYTE ? 1_024 * MEBIBYTE : 64 * MEBIBYTE;
        }
        return Quantities.amount(resource, new Quantity("1"));
    }

    static List<ContainerRequest> containerRequests(StoredObject job) {
        var requests = new ArrayList<ContainerRequest>();
        for (JsonNode task : job.spec().path("tasks")) {
            JsonNode containers = task.at("/template/spec/containers");
            for (JsonNode container : containers) {
                Map<String, String> amounts = new TreeMap<>();
                for (String list : List.of("/resources/requests", "/resources/limits")) {
                    container
                            .at(list)
                            .forEachEntry((resource, amount) -> amounts.putIfAbsent(resource, amount.asText()));
                }
                amounts.forEach((resource, amount) -> requests.add(new ContainerRequest(
                        task.path("name").asText(),
                        containers.size() > 1 ? container.path("name").asText() : "",
                        resource,
                        Quantities.amount(resource, new Quantity(amount)))));
            }
        }
        return requests;
    }

    private static List<String> elementPointers(StoredObject job, String list) {
        return IntStream.range(0, job.json().at(list).size())
                .mapToObj(index -> list + "/" + index)
                .toList();
    }

    private Optional<WaitExplanation.Suggestion> relaxConstraints() {
        return notStartedJob().flatMap(job -> {
            List<String> pods = elementPointers(job, "/spec/tasks").stream()
                    .map(task -> task + "/template/spec")
                    .toList();
            Map<String, List<String>> rules = new LinkedHashMap<>();
            for (String pod : pods) {
                job.json()
                        .at(pod + "/nodeSelector")
                        .forEachEntry(
                                (key, _) -> rules.computeIfAbsent("its nodeSelector " + key, _ -> new ArrayList<>())
                                        .add(pod + "/nodeSelector/" + ManifestValidator.escapePointerSegment(key)));
                for (String rule : List.of(
                        "nodeName",
                        "affinity/nodeAffinity",
                        "affinity/podAffinity",
                        "affinity/podAntiAffinity",
                        "topologySpreadConstraints")) {
                    rules.computeIfAbsent("its " + rule.replace("affinity/", ""), _ -> new ArrayList<>())
                            .add(pod + "/" + rule);
                }
            }
            Stream.of(Keys.ARCHITECTURES, Keys.SINGLE_ARCHITECTURE, Keys.SINGLE_NODE)
                    .forEach(key -> rules.put(
                            "its annotation " + key,
                            List.of("/metadata/annotations/" + ManifestValidator.escapePointerSegment(key))));
            rules.put("its networkTopology", List.of("/spec/networkTopology"));
            Stream<Remedy> dropped = rules.entrySet().stream().flatMap(rule -> {
                List<KubectlRemedyFactory.FieldEdit> edits = rule.getValue().stream()
                        .filter(pointer -> !job.json().at(pointer).isMissingNode())
                        .map(pointer -> new KubectlRemedyFactory.FieldEdit(pointer, null))
                        .toList();
                return edits.isEmpty()
                        ? Stream.empty()
                        : Stream.of(kubectl.edit("fits without " + rule.getKey(), job, edits));
            });
            return simulator.firstThatWorks(Stream.concat(
                    dropped.limit(MAX_ALTERNATIVES),
                    tolerableTaints()
                            .map(taint -> kubectl.edit(
                                    "fits if it tolerates the taint " + taint,
                                    job,
                                    pods.stream()
                                            .map(pod -> addToleration(job, pod, taint))
                                            .toList()))));
        });
    }

    /** Leaves out the kubernetes.io taints, which keep pods off unhealthy and control-plane nodes. */
    private Stream<String> tolerableTaints() {
        return cluster.all(Node.class).stream()
                .flatMap(node -> node.json().at("/spec/taints").valueStream())
                .map(taint -> taint.path("key").asText())
                .filter(key -> !key.contains("kubernetes.io/"))
                .distinct()
                .limit(MAX_ALTERNATIVES);
    }

    private static KubectlRemedyFactory.FieldEdit addToleration(StoredObject job, String pod, String taint) {
        ArrayNode tolerations = Json.MAPPER
                .createArrayNode()
                .addAll(job.json().at(pod + "/tolerations").valueStream().toList());
        tolerations.addObject().put("key", taint).put("operator", "Exists");
        return new KubectlRemedyFactory.FieldEdit(pod + "/tolerations", tolerations);
    }
}
