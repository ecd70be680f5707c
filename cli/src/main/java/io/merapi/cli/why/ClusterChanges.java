package io.merapi.cli.why;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.Quantities;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.files.Schema;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.report.Inquiry;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What could change around the job. */
record ClusterChanges(Snapshot cluster, Subject subject, Trials trials, Kubectl kubectl, Inquiry inquiry) {
    private static final int MOST_NEW_NODES = 1_024;

    List<Supplier<Optional<Explanation.Suggestion>>> all() {
        return List.of(
                this::higherCapability,
                this::looserQueue,
                this::largerQuota,
                this::uncordoned,
                this::othersEnded,
                this::moreNodes);
    }

    private Optional<Explanation.Suggestion> higherCapability() {
        List<Remedy> parts = inquiry.limits().stream()
                .map(limit -> {
                    String amount = Quantities.format(limit.resource(), limit.needed());
                    return kubectl.patch(
                            amount + " " + limit.resource() + " for queue " + limit.queue(),
                            cluster.find(Queue.class, limit.queue()).orElseThrow(),
                            Kubectl.setting("/spec/capability/" + Schema.escaped(limit.resource()), amount));
                })
                .toList();
        return parts.isEmpty()
                ? Optional.empty()
                : trials.of(Remedy.all("fits with a capability of " + Remedy.words(parts), parts));
    }

    private Optional<Explanation.Suggestion> looserQueue() {
        return trials.first(cluster.all(Queue.class).stream().flatMap(queue -> {
            var remedies = new ArrayList<Remedy>();
            String reason = subject.state().reason();
            int jobs = Names.count(queue.annotation(Keys.MAX_RUNNING_JOBS));
            if (reason.equals(Wait.Reason.QUEUE_AT_JOB_LIMIT.word()) && jobs >= 0) {
                int limit = jobs + inquiry.ahead().size() + 1;
                remedies.add(kubectl.patch(
                        "starts if queue " + queue.name() + " may run " + limit + " jobs",
                        queue,
                        Kubectl.setting(
                                "/metadata/annotations/" + Schema.escaped(Keys.MAX_RUNNING_JOBS),
                                Integer.toString(limit))));
            }
            if (reason.equals(Wait.Reason.BEHIND_IN_QUEUE.word())
                    && queue.name().equals(subject.queue())) {
                remedies.add(kubectl.patch(
                        "starts if queue " + queue.name() + " lets jobs overtake",
                        queue,
                        Kubectl.setting("/spec/dequeueStrategy", "traverse")));
            }
            if (reason.equals(Wait.Reason.GUARANTEED_TO_OTHERS.word())
                    && !queue.json().at("/spec/guarantee/resource").isEmpty()) {
                remedies.add(kubectl.patch(
                        "fits if queue " + queue.name() + " gives up its guarantee",
                        queue,
                        Kubectl.setting("/spec/guarantee", null)));
            }
            return remedies.stream();
        }));
    }

    private Optional<Explanation.Suggestion> largerQuota() {
        Item group = subject.group();
        if (group == null || !subject.state().reason().equals(Wait.Reason.RESOURCE_QUOTA.word())) {
            return Optional.empty();
        }
        return trials.first(cluster.all(ResourceQuota.class).stream()
                .filter(quota -> quota.namespace().equals(group.namespace()))
                .map(quota -> {
                    ObjectNode hard = Json.object();
                    quota.json().at("/status/hard").forEachEntry((resource, limit) -> {
                        BigDecimal needed = amount(
                                        quota.json().at("/status/used").path(resource))
                                .add(amount(
                                        group.json().at("/spec/minResources").path(resource)));
                        if (needed.compareTo(amount(limit)) > 0) {
                            hard.put(resource, needed.stripTrailingZeros().toPlainString());
                        }
                    });
                    return kubectl.patch(
                            "fits if ResourceQuota " + quota.name() + " allows "
                                    + hard.propertyStream()
                                            .map(entry -> entry.getValue().asText() + " " + entry.getKey())
                                            .collect(Collectors.joining(", ")),
                            quota,
                            Kubectl.setting("/spec/hard", hard));
                }));
    }

    private static BigDecimal amount(JsonNode quantity) {
        return Quantities.parse(quantity.asText("0"));
    }

    private Optional<Explanation.Suggestion> uncordoned() {
        return trials.fewest(
                cluster.all(Node.class).stream()
                        .filter(node -> node.json().at("/spec/unschedulable").asBoolean())
                        .map(node -> {
                            ObjectNode patch = Kubectl.setting("/spec/unschedulable", null);
                            patch.withObject("/spec")
                                    .putArray("taints")
                                    .addAll(node.json()
                                            .at("/spec/taints")
                                            .valueStream()
                                            .filter(taint -> !taint.path("key")
                                                    .asText()
                                                    .equals("node.kubernetes.io/unschedulable"))
                                            .toList());
                            return new Remedy(
                                    node.name(),
                                    List.of(kubectl.on(node, List.of("uncordon"))),
                                    simulation -> simulation.patch(node, patch));
                        }),
                names -> "fits with " + names + " back in service");
    }

    /** Those ahead of it are candidates too, since the room would be theirs first. */
    private Optional<Explanation.Suggestion> othersEnded() {
        Stream<ObjectRef> inTheWay = Stream.concat(
                inquiry.ahead().stream(), inquiry.holders().stream().map(Inquiry.Holder::ref));
        return trials.fewest(
                inTheWay.distinct().flatMap(ref -> ending(ref).stream()), names -> "fits without " + names);
    }

    /** A vcjob can be suspended. How other work is best stopped is for its owner to say. */
    private Optional<Remedy> ending(ObjectRef ref) {
        String key = Item.key(ref.namespace(), ref.name());
        return cluster.find(PodGroup.class, key)
                .or(() -> cluster.find(Pod.class, key))
                .map(part -> {
                    String name = Why.name(cluster, subject, ref);
                    return part.jobKey()
                            .flatMap(job -> cluster.find(Job.class, job))
                            .map(job -> new Remedy(
                                    name,
                                    List.of(kubectl.on(job, List.of("merapi", "suspend"))),
                                    simulation -> simulation.patch(
                                            job,
                                            Kubectl.setting(
                                                    "/metadata/annotations/" + Schema.escaped(Keys.SUSPEND), "true"))))
                            .orElseGet(() -> {
                                List<Item> gone = part.kind() == Pod.class
                                        ? List.of(part)
                                        : Stream.concat(
                                                        Stream.of(part),
                                                        cluster.all(Pod.class).stream()
                                                                .filter(pod -> pod.namespace()
                                                                                .equals(part.namespace())
                                                                        && pod.annotation(Keys.GROUP_NAME)
                                                                                .equals(part.name())))
                                                .toList();
                                return new Remedy(name, List.of(), simulation -> gone.forEach(simulation::remove));
                            });
                });
    }

    private Optional<Explanation.Suggestion> moreNodes() {
        return inquiry.nodes().stream()
                .findFirst()
                .flatMap(name -> cluster.find(Node.class, name))
                .flatMap(model -> {
                    long pods = subject.group() == null
                            ? 1
                            : Math.max(1, Work.ofGroup(subject.group()).minimum());
                    return trials.mildest(
                            1,
                            Math.min(MOST_NEW_NODES, pods * (inquiry.ahead().size() + 1)),
                            count -> new Remedy(
                                    "fits with " + count + (count == 1 ? " more node like " : " more nodes like ")
                                            + model.name(),
                                    List.of(),
                                    simulation -> {
                                        for (int index = 0; index < count; index++) {
                                            String name = model.name() + "-like-" + index;
                                            simulation.apply(model.patched(Kubectl.setting("/metadata/name", name))
                                                    .patched(Kubectl.setting(
                                                            "/metadata/labels/kubernetes.io~1hostname", name)));
                                        }
                                    }));
                });
    }
}
