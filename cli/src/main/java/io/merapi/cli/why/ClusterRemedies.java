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
import io.merapi.api.batch.Job;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.manifests.ManifestValidator;
import io.merapi.cli.objects.Access;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Searches for changes to the cluster that would start the job: to queues, ResourceQuotas, nodes and other jobs. */
record ClusterRemedies(
        ClusterSnapshot cluster,
        ExplainedWorkload workload,
        RemedySimulator simulator,
        KubectlRemedyFactory kubectl,
        PendingGangExplanation pending) {
    private static final int MAX_NEW_NODES = 1_024;

    List<Supplier<Optional<WaitExplanation.Suggestion>>> searches() {
        return List.of(
                this::higherCapability,
                this::relaxQueueRules,
                this::largerQuota,
                this::uncordonNodes,
                this::stopOtherJobs,
                this::moreNodes);
    }

    private Optional<WaitExplanation.Suggestion> higherCapability() {
        List<Remedy> parts = pending.limits().stream()
                .map(limit -> {
                    String amount = Quantities.format(limit.resource(), limit.needed());
                    return kubectl.patch(
                            amount + " " + limit.resource() + " for queue " + limit.queue(),
                            cluster.find(Queue.class, limit.queue()).orElseThrow(),
                            KubectlRemedyFactory.patchSetting(
                                    "/spec/capability/" + ManifestValidator.escapePointerSegment(limit.resource()),
                                    amount));
                })
                .toList();
        return parts.isEmpty()
                ? Optional.empty()
                : simulator.tryRemedy(
                        Remedy.combine("fits with a capability of " + Remedy.joinDescriptions(parts), parts));
    }

    private Optional<WaitExplanation.Suggestion> relaxQueueRules() {
        return simulator.firstThatWorks(cluster.all(Queue.class).stream().flatMap(queue -> {
            var remedies = new ArrayList<Remedy>();
            String reason = workload.status().reason();
            int jobs = Names.parseCanonicalInt(queue.annotation(Keys.MAX_RUNNING_JOBS));
            if (reason.equals(WaitReason.Code.QUEUE_AT_JOB_LIMIT.wire()) && jobs >= 0) {
                int limit = jobs + pending.ahead().size() + 1;
                remedies.add(kubectl.patch(
                        "starts if queue " + queue.name() + " may run " + limit + " jobs",
                        queue,
                        KubectlRemedyFactory.patchSetting(
                                "/metadata/annotations/"
                                        + ManifestValidator.escapePointerSegment(Keys.MAX_RUNNING_JOBS),
                                Integer.toString(limit))));
            }
            if (reason.equals(WaitReason.Code.BEHIND_IN_QUEUE.wire())
                    && queue.name().equals(workload.queue())) {
                remedies.add(kubectl.patch(
                        "starts if queue " + queue.name() + " lets jobs overtake",
                        queue,
                        KubectlRemedyFactory.patchSetting("/spec/dequeueStrategy", "traverse")));
            }
            if (reason.equals(WaitReason.Code.GUARANTEED_TO_OTHERS.wire())
                    && !queue.json().at("/spec/guarantee/resource").isEmpty()) {
                remedies.add(kubectl.patch(
                        "fits if queue " + queue.name() + " gives up its guarantee",
                        queue,
                        KubectlRemedyFactory.patchSetting("/spec/guarantee", null)));
            }
            return remedies.stream();
        }));
    }

    private Optional<WaitExplanation.Suggestion> largerQuota() {
        StoredObject group = workload.group();
        if (group == null || !workload.status().reason().equals(WaitReason.Code.RESOURCE_QUOTA.wire())) {
            return Optional.empty();
        }
        return simulator.firstThatWorks(cluster.all(ResourceQuota.class).stream()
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
                            KubectlRemedyFactory.patchSetting("/spec/hard", hard));
                }));
    }

    private static BigDecimal amount(JsonNode quantity) {
        return Quantities.parse(quantity.asText("0"));
    }

    private Optional<WaitExplanation.Suggestion> uncordonNodes() {
        return simulator.fewestThatWork(
                cluster.all(Node.class).stream()
                        .filter(node -> node.json().at("/spec/unschedulable").asBoolean())
                        .map(node -> {
                            ObjectNode patch = KubectlRemedyFactory.patchSetting("/spec/unschedulable", null);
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
                                    List.of(kubectl.commandOn(node, List.of("uncordon"))),
                                    simulation -> simulation.patch(node, patch));
                        }),
                names -> "fits with " + names + " back in service");
    }

    /** Jobs ahead in the queue are candidates too, because they would get the freed capacity first. */
    private Optional<WaitExplanation.Suggestion> stopOtherJobs() {
        Stream<ObjectRef> blockers = Stream.concat(
                pending.ahead().stream(), pending.holders().stream().map(PendingGangExplanation.Holder::ref));
        return simulator.fewestThatWork(
                blockers.distinct().flatMap(ref -> stopRemedy(ref).stream()), names -> "fits without " + names);
    }

    /**
     * For a vcjob the remedy is to suspend it, and for a Deployment or a StatefulSet to scale it down. For any other workload no
     * command is suggested, because only its owner knows how to stop it.
     */
    private Optional<Remedy> stopRemedy(ObjectRef ref) {
        String key = StoredObject.key(ref.namespace(), ref.name());
        return cluster.find(PodGroup.class, key)
                .or(() -> cluster.find(Pod.class, key))
                .filter(part -> !isOfSameDeployment(part))
                .map(part -> {
                    String name = WaitExplainer.displayName(cluster, workload, ref);
                    return JobSummary.ownerJobKey(part)
                            .flatMap(job -> cluster.find(Job.class, job))
                            .map(job -> new Remedy(
                                    name,
                                    List.of(kubectl.commandOn(job, List.of("merapi", "suspend"))),
                                    simulation -> simulation.patch(
                                            job,
                                            KubectlRemedyFactory.patchSetting(
                                                    "/metadata/annotations/"
                                                            + ManifestValidator.escapePointerSegment(Keys.SUSPEND),
                                                    "true"))))
                            .orElseGet(() -> {
                                List<StoredObject> gone = part.kind() == Pod.class
                                        ? List.of(part)
                                        : Stream.concat(
                                                        Stream.of(part),
                                                        cluster.all(Pod.class).stream()
                                                                .filter(pod -> pod.namespace()
                                                                                .equals(part.namespace())
                                                                        && pod.annotation(Keys.GROUP_NAME)
                                                                                .equals(part.name())))
                                                .toList();
                                List<String> commands = scaleDown(part);
                                return new Remedy(
                                        name,
                                        commands,
                                        simulation -> gone.forEach(simulation::remove),
                                        commands.isEmpty()
                                                ? List.of(Access.to("delete", Pod.class, part.namespace(), ""))
                                                : RequiredAccess.toPatchWorkload(
                                                        part.namespace(), WorkloadNames.of(part)));
                            });
                });
    }

    /** Scaling that Deployment down would remove the waiting pods too. {@link OwnerRemedies} deals with its old ones. */
    private boolean isOfSameDeployment(StoredObject other) {
        StoredObject group = workload.group();
        return group != null
                && other.namespace().equals(group.namespace())
                && WorkloadNames.workloadOf(group).is("apps", "Deployment")
                && WorkloadNames.workloadOf(group).equals(WorkloadNames.workloadOf(other));
    }

    private List<String> scaleDown(StoredObject podOrGroup) {
        String owner = WorkloadNames.of(podOrGroup);
        return owner.startsWith("deployment/") || owner.startsWith("statefulset/")
                ? List.of(kubectl.command("scale", owner, "-n", podOrGroup.namespace(), "--replicas=0"))
                : List.of();
    }

    private Optional<WaitExplanation.Suggestion> moreNodes() {
        return pending.nodes().stream()
                .findFirst()
                .flatMap(name -> cluster.find(Node.class, name))
                .flatMap(template -> {
                    long pods = workload.group() == null
                            ? 1
                            : Math.max(1, JobSummary.ofGroup(workload.group()).minimum());
                    return simulator.mildestThatWorks(
                            1,
                            Math.min(MAX_NEW_NODES, pods * (pending.ahead().size() + 1)),
                            count -> new Remedy(
                                    "fits with " + count + (count == 1 ? " more node like " : " more nodes like ")
                                            + template.name(),
                                    List.of(),
                                    simulation -> {
                                        for (int index = 0; index < count; index++) {
                                            String name = template.name() + "-like-" + index;
                                            simulation.apply(template.patched(
                                                            KubectlRemedyFactory.patchSetting("/metadata/name", name))
                                                    .patched(KubectlRemedyFactory.patchSetting(
                                                            "/metadata/labels/kubernetes.io~1hostname", name)));
                                        }
                                    }));
                });
    }
}
