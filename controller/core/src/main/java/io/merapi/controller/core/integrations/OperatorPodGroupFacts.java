package io.merapi.controller.core.integrations;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.write.EventContent;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A PodGroup that another operator, such as KubeRay or the Spark operator, has created with a probable mistake. The
 * webhook's warnings reach only that operator's log, so the controller records them as events on the PodGroup's owner.
 *
 * @param rayService the name of the RayService that its RayCluster belongs to, or empty
 * @param specWarnings the warnings that follow from its spec alone
 */
public record OperatorPodGroupFacts(
        ObjectRef ref,
        OwnerReference owner,
        String rayService,
        boolean running,
        boolean lacksCapacity,
        List<EventContent> specWarnings) {
    /**
     * KubeRay puts this annotation on a RayService's clusters, and copies it to their PodGroups. Such a cluster is
     * named after the service, plus five random characters.
     */
    private static final String RAY_SERVICE_ANNOTATION = "ray.io/hash-without-replicas-and-workers-to-delete";

    private static final Set<String> CAPACITY_REASONS = Set.of("NotEnoughResources", "QueueAtCapability");
    private static final BigDecimal MEBIBYTE = BigDecimal.valueOf(1 << 20);

    public static Optional<OperatorPodGroupFacts> of(PodGroup group, PodGroupStateFacts facts) {
        if (facts.job() != null) {
            return Optional.empty();
        }
        Map<String, String> annotations = facts.metadata().annotations();
        return Owners.controllerOf(group.getMetadata())
                .map(owner -> new OperatorPodGroupFacts(
                        facts.ref(),
                        owner,
                        annotations.containsKey(RAY_SERVICE_ANNOTATION)
                                ? owner.getName().replaceFirst("-[a-z0-9]{5}$", "")
                                : "",
                        facts.phase() == PodGroupPhase.RUNNING,
                        facts.unschedulable() != null
                                && CAPACITY_REASONS.contains(
                                        facts.unschedulable().reason()),
                        Stream.of(
                                        sparkMemoryWarning(owner, facts.spec()),
                                        ignoredQueueWarning(owner, annotations, facts.spec()))
                                .flatMap(Optional::stream)
                                .toList()))
                .filter(created -> !created.specWarnings.isEmpty() || !created.rayService.isEmpty());
    }

    /** {@code others} are the groups of its namespace. */
    public List<EventContent> warnings(Collection<OperatorPodGroupFacts> others) {
        return Stream.concat(
                        specWarnings.stream(),
                        others.stream()
                                .filter(other -> lacksCapacity
                                        && other.running
                                        && !rayService.isEmpty()
                                        && other.rayService.equals(rayService))
                                .limit(1)
                                .map(
                                        old -> EventContent.warning(
                                                "UpgradeLacksRoom",
                                                "RayService " + WireValues.quote(rayService) + " keeps RayCluster "
                                                        + WireValues.quote(old.owner.getName())
                                                        + " until this one is ready, and there is no room for both; add room, or delete that cluster and accept a pause in serving")))
                .toList();
    }

    /**
     * The Spark operator parses Spark's memory sizes as Kubernetes quantities, so it drops 4g and reads 512m as half a
     * byte.
     */
    private static Optional<EventContent> sparkMemoryWarning(OwnerReference owner, PodGroupSpec spec) {
        Quantity memory = spec.minResources().get(Quantities.MEMORY);
        if (!"SparkApplication".equals(owner.getKind()) || (memory != null && isPlausible(memory))) {
            return Optional.empty();
        }
        return Optional.of(
                EventContent.warning(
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

    private static Optional<EventContent> ignoredQueueWarning(
            OwnerReference owner, Map<String, String> annotations, PodGroupSpec spec) {
        String apiVersion = WireValues.textOr(owner.getApiVersion(), "");
        String setting = apiVersion.startsWith("ray.io/")
                ? "the label " + Keys.QUEUE_NAME
                : apiVersion.startsWith("kubeflow.org/") ? "spec.runPolicy.schedulingPolicy.queue" : null;
        String wanted = annotations.getOrDefault(Keys.QUEUE_CHOICE, "");
        return setting == null || wanted.isEmpty() || wanted.equals(spec.queueOrDefault())
                ? Optional.empty()
                : Optional.of(EventContent.warning(
                        "QueueNotChosen",
                        "it is in queue " + WireValues.quote(spec.queueOrDefault())
                                + ", because its operator ignores the annotation " + Keys.QUEUE_CHOICE + "; set "
                                + setting));
    }
}
