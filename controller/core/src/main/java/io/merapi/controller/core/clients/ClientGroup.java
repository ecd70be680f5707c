package io.merapi.controller.core.clients;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Notice;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A PodGroup that an operator has made. Admission's warnings reach only that operator's log, so its traps are told to the owner.
 *
 * @param rayService the RayService whose cluster it is for, or empty
 * @param mistakes those that its spec shows
 */
public record ClientGroup(
        ObjectRef ref,
        OwnerReference owner,
        String rayService,
        boolean running,
        boolean lacksRoom,
        List<Notice> mistakes) {
    /** KubeRay marks a RayService's clusters so, names each with five random letters, and copies its annotations to the group. */
    private static final String OF_RAY_SERVICE = "ray.io/hash-without-replicas-and-workers-to-delete";

    private static final Set<String> WAITS_FOR_ROOM = Set.of("NotEnoughResources", "QueueAtCapability");
    private static final BigDecimal MEBIBYTE = BigDecimal.valueOf(1 << 20);

    public static Optional<ClientGroup> of(PodGroup group, GroupFact fact) {
        if (fact.job() != null) {
            return Optional.empty();
        }
        Map<String, String> annotations = fact.marks().annotations();
        return Owners.controllerOf(group.getMetadata())
                .map(owner -> new ClientGroup(
                        fact.ref(),
                        owner,
                        annotations.containsKey(OF_RAY_SERVICE)
                                ? owner.getName().replaceFirst("-[a-z0-9]{5}$", "")
                                : "",
                        fact.phase() == PodGroupPhase.RUNNING,
                        fact.waiting() != null
                                && WAITS_FOR_ROOM.contains(fact.waiting().reason()),
                        Stream.of(sparkMemory(owner, fact.spec()), unheededQueue(owner, annotations, fact.spec()))
                                .flatMap(Optional::stream)
                                .toList()))
                .filter(client -> !client.mistakes.isEmpty() || !client.rayService.isEmpty());
    }

    /** {@code others} are the groups of its namespace. */
    public List<Notice> warnings(Collection<ClientGroup> others) {
        return Stream.concat(
                        mistakes.stream(),
                        others.stream()
                                .filter(other -> lacksRoom
                                        && other.running
                                        && !rayService.isEmpty()
                                        && other.rayService.equals(rayService))
                                .limit(1)
                                .map(
                                        old -> Notice.warning(
                                                "UpgradeLacksRoom",
                                                "RayService " + Wire.quote(rayService) + " keeps RayCluster "
                                                        + Wire.quote(old.owner.getName())
                                                        + " until this one is ready, and there is no room for both; add room, or delete that cluster and accept a pause in serving")))
                .toList();
    }

    /** The operator reads Spark's sizes as Kubernetes quantities: it drops 4g, and takes 512m for half a byte. */
    private static Optional<Notice> sparkMemory(OwnerReference owner, PodGroupSpec spec) {
        Quantity memory = spec.minResources().get(Quantities.MEMORY);
        if (!"SparkApplication".equals(owner.getKind()) || (memory != null && isPlausible(memory))) {
            return Optional.empty();
        }
        return Optional.of(
                Notice.warning(
                        "MemoryMisread",
                        "its PodGroup asks for " + (memory == null ? "no" : memory + " of")
                                + " memory, so too little is held for the executors: the operator misreads sizes such as 512m and 4g; write 512M and 4G, or set spec.batchSchedulerOptions.resources"));
    }

    private static boolean isPlausible(Quantity memory) {
        try {
            BigDecimal bytes = Quantities.parse(memory.toString());
            return bytes.compareTo(MEBIBYTE) >= 0 && bytes.stripTrailingZeros().scale() <= 0;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static Optional<Notice> unheededQueue(
            OwnerReference owner, Map<String, String> annotations, PodGroupSpec spec) {
        String apiVersion = Wire.text(owner.getApiVersion(), "");
        String setting = apiVersion.startsWith("ray.io/")
                ? "the label " + Keys.QUEUE_NAME
                : apiVersion.startsWith("kubeflow.org/") ? "spec.runPolicy.schedulingPolicy.queue" : null;
        String wanted = annotations.getOrDefault(Keys.QUEUE_CHOICE, "");
        return setting == null || wanted.isEmpty() || wanted.equals(spec.queueOrDefault())
                ? Optional.empty()
                : Optional.of(Notice.warning(
                        "QueueNotChosen",
                        "it is in queue " + Wire.quote(spec.queueOrDefault())
                                + ", because its operator ignores the annotation " + Keys.QUEUE_CHOICE + "; set "
                                + setting));
    }
}
