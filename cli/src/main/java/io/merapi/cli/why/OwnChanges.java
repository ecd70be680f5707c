package io.merapi.cli.why;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Quantities;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.files.Schema;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the job's owner could change. */
record OwnChanges(Snapshot cluster, Subject subject, Trials trials, Kubectl kubectl) {
    private static final int MOST_ALTERNATIVES = 8;
    private static final long MEBIBYTE = 1 << 20;

    /** One container's request for one resource, wherever it is written. */
    private record Ask(String task, String resource, long amount, List<String> pointers) {}

    /** The least intrusive first. Each is tried only when it is asked for. */
    List<Supplier<Optional<Explanation.Suggestion>>> all(String scarce) {
        return List.of(
                this::smallerGang, this::otherQueue, () -> smallerPods(scarce), this::fewerRules, this::higherPriority);
    }

    /** An operator would write its group back, and would not know a job that was made anew. */
    private Optional<Item> editable() {
        return Optional.ofNullable(subject.job() != null ? subject.job() : subject.group())
                .filter(item -> item.kind() == Job.class || item.owner().isMissingNode());
    }

    private Optional<Item> resubmittable() {
        return editable()
                .filter(job -> job.kind() == Job.class
                        && job.owner().isMissingNode()
                        && Work.ofJob(job, null).started().isEmpty());
    }

    private Remedy resubmit(String change, Item job, List<Kubectl.Edit> edits) {
        return kubectl.resubmit(
                change,
                job,
                edits,
                cluster.find(Namespace.class, job.namespace())
                        .filter(namespace ->
                                !namespace.annotation(Keys.QUEUE_CHOICE).isEmpty())
                        .isPresent());
    }

    private Optional<Explanation.Suggestion> smallerGang() {
        return editable().filter(_ -> !subject.wantsExtras()).flatMap(item -> {
            String field = item.kind() == Job.class ? "minAvailable" : "minMember";
            long minimum = item.json().at("/spec/" + field).asLong();
            return minimum <= 1
                    ? Optional.empty()
                    : trials.mildest(minimum - 1, 1, pods -> {
                        ObjectNode patch = Kubectl.setting("/spec/" + field, pods);
                        if (item.json().path("spec").has("minResources")) {
                            patch.withObjectProperty("spec").putNull("minResources");
                        }
                        return kubectl.patch("fits with " + field + " " + pods, item, patch);
                    });
        });
    }

    private Optional<Explanation.Suggestion> otherQueue() {
        Set<String> parents = cluster.all(Queue.class).stream()
                .map(queue -> queue.text("/spec/parent"))
                .collect(Collectors.toSet());
        Stream<String> queues = cluster.all(Queue.class).stream()
                .map(Item::name)
                .filter(name ->
                        !parents.contains(name) && !name.equals(Keys.ROOT_QUEUE) && !name.equals(subject.queue()))
                .limit(MOST_ALTERNATIVES);
        return trials.first(queues.flatMap(queue -> {
            String change = "fits in queue " + queue;
            Optional<Item> group = editable().filter(item -> item.kind() == PodGroup.class && !subject.wantsExtras());
            return group
                    .map(item -> kubectl.patch(change, item, Kubectl.setting("/spec/queue", queue)))
                    .or(() -> resubmittable()
                            .map(job -> resubmit(
                                    change, job, List.of(new Kubectl.Edit("/spec/queue", TextNode.valueOf(queue))))))
                    .stream();
        }));
    }

    private Optional<Explanation.Suggestion> higherPriority() {
        return editable().flatMap(item -> {
            long own = cluster.find(PriorityClass.class, item.text("/spec/priorityClassName"))
                    .map(OwnChanges::value)
                    .orElse(0L);
            return trials.first(cluster.all(PriorityClass.class).stream()
                    .filter(each -> value(each) > own
                            && !each.name().startsWith("system-")
                            && !each.name().equals("merapi"))
                    .sorted(Comparator.comparingLong(OwnChanges::value))
                    .limit(MOST_ALTERNATIVES)
                    .map(each -> kubectl.patch(
                            "starts with priorityClassName " + each.name(),
                            item,
                            Kubectl.setting("/spec/priorityClassName", each.name()))));
        });
    }

    private static long value(Item priorityClass) {
        return priorityClass.json().path("value").asLong();
    }

    private Optional<Explanation.Suggestion> smallerPods(String scarce) {
        return resubmittable()
                .flatMap(job -> asks(job).stream()
                        .sorted(Comparator.<Ask, Boolean>comparing(
                                        ask -> !ask.resource().equals(scarce))
                                .thenComparingLong(ask -> -ask.amount()))
                        .limit(MOST_ALTERNATIVES)
                        .flatMap(ask -> {
                            long unit = unit(ask);
                            long steps = Math.ceilDiv(ask.amount(), unit) - 1;
                            return steps < 1
                                    ? Stream.empty()
                                    : trials
                                            .mildest(steps, 1, step -> {
                                                String amount = Quantities.format(ask.resource(), step * unit);
                                                return resubmit(
                                                        "fits with " + amount + " " + ask.resource()
                                                                + " for each pod of task " + ask.task(),
                                                        job,
                                                        ask.pointers().stream()
                                                                .map(pointer -> new Kubectl.Edit(
                                                                        pointer, TextNode.valueOf(amount)))
                                                                .toList());
                                            })
                                            .stream();
                        })
                        .findFirst());
    }

    /** Steps that people would write. */
    private static long unit(Ask ask) {
        if (ask.resource().equals(Quantities.CPU)) {
            return ask.amount() >= 2_000 ? 1_000 : 100;
        }
        if (Quantities.countsBytes(ask.resource()) || ask.resource().equals(Keys.GPU_MEMORY)) {
            return ask.amount() >= 2_048 * MEBIBYTE ? 1_024 * MEBIBYTE : 64 * MEBIBYTE;
        }
        return Quantities.amount(ask.resource(), new Quantity("1"));
    }

    private static List<Ask> asks(Item job) {
        var asks = new ArrayList<Ask>();
        for (String task : places(job, "/spec/tasks")) {
            for (String container : places(job, task + "/template/spec/containers")) {
                Map<String, List<String>> pointers = new TreeMap<>();
                for (String list : List.of("/resources/requests", "/resources/limits")) {
                    job.json()
                            .at(container + list)
                            .forEachEntry((resource, _) -> pointers.computeIfAbsent(resource, _ -> new ArrayList<>())
                                    .add(container + list + "/" + Schema.escaped(resource)));
                }
                pointers.forEach((resource, where) -> asks.add(new Ask(
                        job.text(task + "/name"),
                        resource,
                        Quantities.amount(resource, new Quantity(job.text(where.getFirst()))),
                        where.stream()
                                .filter(pointer -> job.text(pointer).equals(job.text(where.getFirst())))
                                .toList())));
            }
        }
        return asks;
    }

    private static List<String> places(Item job, String list) {
        return IntStream.range(0, job.json().at(list).size())
                .mapToObj(index -> list + "/" + index)
                .toList();
    }

    private Optional<Explanation.Suggestion> fewerRules() {
        return resubmittable().flatMap(job -> {
            List<String> pods = places(job, "/spec/tasks").stream()
                    .map(task -> task + "/template/spec")
                    .toList();
            Map<String, List<String>> rules = new LinkedHashMap<>();
            for (String pod : pods) {
                job.json()
                        .at(pod + "/nodeSelector")
                        .forEachEntry(
                                (key, _) -> rules.computeIfAbsent("its nodeSelector " + key, _ -> new ArrayList<>())
                                        .add(pod + "/nodeSelector/" + Schema.escaped(key)));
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
                            "its annotation " + key, List.of("/metadata/annotations/" + Schema.escaped(key))));
            rules.put("its networkTopology", List.of("/spec/networkTopology"));
            Stream<Remedy> dropped = rules.entrySet().stream().flatMap(rule -> {
                List<Kubectl.Edit> edits = rule.getValue().stream()
                        .filter(pointer -> !job.json().at(pointer).isMissingNode())
                        .map(pointer -> new Kubectl.Edit(pointer, null))
                        .toList();
                return edits.isEmpty()
                        ? Stream.empty()
                        : Stream.of(resubmit("fits without " + rule.getKey(), job, edits));
            });
            return trials.first(Stream.concat(
                    dropped.limit(MOST_ALTERNATIVES),
                    taints().map(taint -> resubmit(
                            "fits if it tolerates the taint " + taint,
                            job,
                            pods.stream()
                                    .map(pod -> tolerating(job, pod, taint))
                                    .toList()))));
        });
    }

    /** Not those by which Kubernetes keeps pods off nodes that are unwell, or are its own. */
    private Stream<String> taints() {
        return cluster.all(Node.class).stream()
                .flatMap(node -> node.json().at("/spec/taints").valueStream())
                .map(taint -> taint.path("key").asText())
                .filter(key -> !key.contains("kubernetes.io/"))
                .distinct()
                .limit(MOST_ALTERNATIVES);
    }

    private static Kubectl.Edit tolerating(Item job, String pod, String taint) {
        ArrayNode tolerations = Json.MAPPER
                .createArrayNode()
                .addAll(job.json().at(pod + "/tolerations").valueStream().toList());
        tolerations.addObject().put("key", taint).put("operator", "Exists");
        return new Kubectl.Edit(pod + "/tolerations", tolerations);
    }
}
