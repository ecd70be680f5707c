package io.merapi.cli.why;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.objects.Access;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.output.ShellWords;
import io.merapi.cli.simulate.ClusterEdits;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The changes to a Deployment or StatefulSet whose own settings keep its pods waiting. A simulation has no such
 * objects, so each remedy's edit does to the pods what Kubernetes would.
 */
record OwnerRemedies(ClusterSnapshot cluster, StoredObject group, KubectlRemedyFactory kubectl) {
    /** The test keeps the command from deleting a StatefulSet whose volumes would be deleted with it. */
    private static final String TO_PARALLEL = """
            [{"op":"test","path":"/spec/persistentVolumeClaimRetentionPolicy/whenDeleted","value":"Retain"},\
            {"op":"add","path":"/spec/podManagementPolicy","value":"Parallel"}]""";

    /** Empty unless the workload is its PodGroup's top owner, because an operator above it would undo the change. */
    static Optional<OwnerRemedies> of(
            ClusterSnapshot cluster, ExplainedWorkload workload, KubectlRemedyFactory kubectl) {
        return Optional.ofNullable(workload.group())
                .map(group -> new OwnerRemedies(cluster, group, kubectl))
                .filter(remedies -> remedies.surges() || remedies.isOrdered(workload));
    }

    private WorkloadRef owner() {
        return WorkloadNames.workloadOf(group);
    }

    private int replicas() {
        return Names.parseCanonicalInt(group.annotation(Keys.SURGE_ABOVE));
    }

    private boolean surges() {
        return owner().is("apps", "Deployment") && replicas() > 0 && !oldPods().isEmpty();
    }

    private boolean isOrdered(ExplainedWorkload workload) {
        return owner().is("apps", "StatefulSet")
                && !group.annotation(Keys.ORDERED_READY).isEmpty()
                && workload.status().reason().equals(WaitReason.Code.NOT_ENOUGH_TASKS.wire());
    }

    Optional<WaitExplanation.Suggestion> search(RemedySimulator simulator) {
        return surges()
                ? simulator.mildestThatWorks(1, oldPods().size(), count -> stopOldPods((int) count))
                : simulator.tryRemedy(createPodsTogether());
    }

    /** Gives the command that the wait reason asks for, if no simulation has shown that it starts the workload. */
    List<String> notes(WaitExplanation explanation) {
        String setting = surges() ? "maxSurge" : "podManagementPolicy";
        if (!explanation.message().contains(setting)
                || explanation.suggestions().stream()
                        .anyMatch(suggestion -> suggestion.change().contains(setting))) {
            return List.of();
        }
        int waiting = (int)
                podsOf(group).stream().filter(pod -> pod.nodeName().isEmpty()).count();
        return List.of(
                surges()
                        ? "This stops old pods first, so fewer serve, but the new ones may have to wait even then: "
                                + noSurgeCommand(kubectl, group.namespace(), owner(), Math.max(1, waiting))
                        : "It cannot start without this change, though it may then wait for room: "
                                + createPodsTogether().commands().getFirst());
    }

    static String noSurgeCommand(
            KubectlRemedyFactory kubectl, String namespace, WorkloadRef deployment, int maxUnavailable) {
        ObjectNode patch = Json.object();
        patch.withObject("/spec/strategy/rollingUpdate").put("maxSurge", 0).put("maxUnavailable", maxUnavailable);
        return kubectl.command("patch", deployment.toString(), "-n", namespace, "--type=merge", "-p", patch.toString());
    }

    private Remedy stopOldPods(int count) {
        List<StoredObject> old = oldPods();
        int running = old.size()
                + (int) podsOf(group).stream()
                        .filter(StoredObject::occupiesNode)
                        .count();
        int maxUnavailable = Math.max(1, replicas() - (running - count));
        List<StoredObject> stopped = old.subList(0, count);
        return new Remedy(
                "fits with maxSurge: 0 and maxUnavailable: " + maxUnavailable + ", so that its rolling update stops "
                        + (count == 1 ? "an old pod" : count + " old pods") + " first"
                        + (count == running ? "; nothing serves until a new pod is ready" : ""),
                List.of(noSurgeCommand(kubectl, group.namespace(), owner(), maxUnavailable)),
                simulation -> scaleDown(stopped, simulation),
                RequiredAccess.toPatchWorkload(group.namespace(), owner().toString()));
    }

    /** The controller shrinks a PodGroup with its ReplicaSet, so nothing is held for the pods that are gone. */
    private void scaleDown(List<StoredObject> stopped, ClusterEdits simulation) {
        stopped.stream()
                .collect(Collectors.groupingBy(pod -> pod.annotation(Keys.GROUP_NAME), Collectors.counting()))
                .forEach((name, count) -> cluster.find(PodGroup.class, StoredObject.key(group.namespace(), name))
                        .ifPresent(old -> {
                            ObjectNode patch = KubectlRemedyFactory.patchSetting("/spec/minResources", null);
                            patch.withObjectProperty("spec")
                                    .put(
                                            "minMember",
                                            Math.min(
                                                    old.spec().path("minMember").asLong(),
                                                    podsOf(old).size() - count));
                            simulation.patch(old, patch);
                        }));
        stopped.forEach(simulation::remove);
    }

    /** The newest first, which is roughly the order in which a ReplicaSet deletes them. */
    private List<StoredObject> oldPods() {
        return cluster.all(PodGroup.class).stream()
                .filter(other -> other.namespace().equals(group.namespace())
                        && !other.name().equals(group.name())
                        && WorkloadNames.workloadOf(other).equals(owner()))
                .flatMap(other -> podsOf(other).stream())
                .filter(StoredObject::occupiesNode)
                .sorted(Comparator.comparing(StoredObject::created).reversed())
                .toList();
    }

    private List<StoredObject> podsOf(StoredObject podGroup) {
        return cluster.all(Pod.class).stream()
                .filter(pod -> pod.namespace().equals(podGroup.namespace())
                        && pod.annotation(Keys.GROUP_NAME).equals(podGroup.name())
                        && !pod.isTerminating()
                        && !pod.isFinished())
                .toList();
    }

    /** podManagementPolicy is immutable, so the command replaces the StatefulSet. It keeps the old one in a file. */
    private Remedy createPodsTogether() {
        String namespace = group.namespace();
        List<StoredObject> pods = podsOf(group);
        String command = String.join(
                " | ",
                kubectl.command("get", owner().toString(), "-n", namespace, "-o", "json"),
                "tee " + ShellWords.quote(owner().name() + ".before.json"),
                kubectl.command("patch", "--local", "-f", "-", "--type=json", "-p", TO_PARALLEL, "-o", "json"),
                kubectl.command("replace", "--force", "-f", "-"));
        return new Remedy(
                "starts with podManagementPolicy: Parallel, as a new StatefulSet of the same name and volumes"
                        + (pods.stream().anyMatch(StoredObject::occupiesNode) ? "; its running pods restart" : ""),
                List.of(command),
                simulation -> pods.stream()
                        .filter(pod -> pod.nodeName().isEmpty())
                        .findFirst()
                        .ifPresent(sample -> {
                            for (int index = pods.size();
                                    index < group.spec().path("minMember").asInt();
                                    index++) {
                                simulation.apply(sibling(sample, index));
                            }
                        }),
                List.of(
                        new Access("delete", "apps", "statefulsets", namespace, owner().name()),
                        new Access("create", "apps", "statefulsets", namespace, "")));
    }

    /** It has no volumes, because its own claims do not exist yet. */
    private static StoredObject sibling(StoredObject pod, int index) {
        ObjectNode copy = pod.json().deepCopy().without("status");
        copy.withObjectProperty("metadata")
                .put("name", pod.name() + "-like-" + index)
                .remove(List.of("uid", "resourceVersion", "creationTimestamp"));
        copy.withObjectProperty("spec").remove("volumes");
        return new StoredObject(Pod.class, copy);
    }
}
