package io.merapi.controller.core.autogroup;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Tells from ReplicaSets which Deployments create new pods before they stop old ones. If those new pods do not fit, the
 * update waits for capacity that it keeps itself.
 */
public final class RollingUpdates {
    /**
     * A Deployment's ReplicaSet that has replicas.
     *
     * @param desired the Deployment's replicas
     * @param maySurge whether the Deployment's maxSurge was above 0 when it last scaled this ReplicaSet
     */
    private record Revision(ObjectRef ref, int number, int replicas, boolean serves, int desired, boolean maySurge) {}

    private record Surge(ObjectRef newest, int desired) {}

    /** By the UID of the Deployment, and then of the ReplicaSet. */
    private final Map<String, Map<String, Revision>> revisions = new HashMap<>();

    private final Map<String, String> deploymentOf = new HashMap<>();

    /** Returns the ReplicaSets whose answer to {@link #surgeAbove} may have changed. */
    public List<ObjectRef> changed(ReplicaSet set) {
        ObjectRef ref = ObjectRef.of(set.getMetadata());
        int replicas = requireNonNullElse(set.getSpec().getReplicas(), 1);
        Optional<String> deployment = Owners.controllerOf(set.getMetadata())
                .filter(owner -> "Deployment".equals(owner.getKind()) && replicas > 0)
                .map(OwnerReference::getUid);
        if (deployment.isEmpty()) {
            return deleted(ref);
        }
        List<ObjectRef> ofFormerOwner = deployment.get().equals(deploymentOf.get(ref.uid())) ? List.of() : deleted(ref);
        Map<String, String> annotations =
                WireValues.mapOrEmpty(set.getMetadata().getAnnotations());
        int desired = number(annotations, WorkloadFacts.DEPLOYMENT_REPLICAS);
        Optional<Surge> before = surgeOf(deployment.get());
        deploymentOf.put(ref.uid(), deployment.get());
        revisions
                .computeIfAbsent(deployment.get(), _ -> new HashMap<>())
                .put(
                        ref.uid(),
                        new Revision(
                                ref,
                                number(annotations, "deployment.kubernetes.io/revision"),
                                replicas,
                                set.getStatus() != null
                                        && requireNonNullElse(set.getStatus().getReadyReplicas(), 0) > 0,
                                desired,
                                number(annotations, "deployment.kubernetes.io/max-replicas") > desired));
        return Stream.concat(ofFormerOwner.stream(), affected(before, deployment.get()).stream())
                .toList();
    }

    /** Returns the same as {@link #changed}. */
    public List<ObjectRef> deleted(ObjectRef set) {
        String deployment = deploymentOf.remove(set.uid());
        if (deployment == null) {
            return List.of();
        }
        Optional<Surge> before = surgeOf(deployment);
        revisions.computeIfPresent(deployment, (_, sets) -> {
            sets.remove(set.uid());
            return sets.isEmpty() ? null : sets;
        });
        return affected(before, deployment);
    }

    /** The Deployment's replicas, if this is its newest ReplicaSet and gets pods in addition to old ones that serve. */
    public OptionalInt surgeAbove(ObjectRef set) {
        return Optional.ofNullable(deploymentOf.get(set.uid())).flatMap(this::surgeOf).stream()
                .filter(surge -> surge.newest().equals(set))
                .mapToInt(Surge::desired)
                .findFirst();
    }

    private List<ObjectRef> affected(Optional<Surge> before, String deployment) {
        Optional<Surge> now = surgeOf(deployment);
        return before.equals(now)
                ? List.of()
                : Stream.concat(before.stream(), now.stream())
                        .map(Surge::newest)
                        .distinct()
                        .toList();
    }

    private Optional<Surge> surgeOf(String deployment) {
        Collection<Revision> sets = revisions.getOrDefault(deployment, Map.of()).values();
        // The sum alone would do, but it falls and rises at each step of an update, and each change costs a write.
        return sets.stream()
                .max(Comparator.comparingInt(Revision::number))
                .filter(newest -> sets.stream().anyMatch(set -> set.number() < newest.number() && set.serves()))
                .filter(newest -> sets.stream().allMatch(Revision::maySurge)
                        || sets.stream().mapToLong(Revision::replicas).sum() > newest.desired())
                .map(newest -> new Surge(newest.ref(), newest.desired()));
    }

    private static int number(Map<String, String> annotations, String key) {
        return WorkloadFacts.wholeNumber(annotations.get(key)).orElse(0);
    }
}
