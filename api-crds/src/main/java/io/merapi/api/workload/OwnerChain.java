package io.merapi.api.workload;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Keys;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The owners of an object, from its own up to the top one. An owner reference gives only the first. The others are in
 * the annotation {@link Keys#HIGHER_OWNERS}, so that naming a PodGroup takes no right to read its owners.
 */
public record OwnerChain(List<WorkloadRef> owners) {
    public static final int MAX_OWNERS = 6;

    /** A Deployment names its ReplicaSets with a decimal hash, whose digits it writes as these characters. */
    private static final Pattern OF_DEPLOYMENT = Pattern.compile("(.+)-[4-9bcdf]{6,10}");

    public static OwnerChain of(ObjectMeta object) {
        return of(
                WireValues.listOrEmpty(object.getOwnerReferences()),
                WireValues.mapOrEmpty(object.getAnnotations()).get(Keys.HIGHER_OWNERS));
    }

    /** Without the annotation, as on a pod, a ReplicaSet's Deployment is told from the ReplicaSet's name. */
    public static OwnerChain of(List<OwnerReference> references, @Nullable String higherOwners) {
        return new OwnerChain(ownerAmong(references).stream()
                .flatMap(own -> Stream.concat(
                        Stream.of(own), higherOwners == null ? impliedOwner(own).stream() : parse(higherOwners)))
                .toList());
    }

    /** The controller, or else the first owner. */
    public static Optional<WorkloadRef> ownerAmong(List<OwnerReference> references) {
        return Owners.controllerAmong(references)
                .or(() -> references.stream().findFirst())
                .flatMap(WorkloadRef::of);
    }

    /** The Deployment that a ReplicaSet of this name would belong to. */
    public static Optional<WorkloadRef> impliedOwner(WorkloadRef owner) {
        Matcher deployment = OF_DEPLOYMENT.matcher(owner.name());
        return owner.is("apps", "ReplicaSet") && deployment.matches()
                ? Optional.of(WorkloadRef.deployment(deployment.group(1)))
                : Optional.empty();
    }

    private static Stream<WorkloadRef> parse(String annotation) {
        return Stream.of(annotation.split(",", MAX_OWNERS))
                .limit(MAX_OWNERS - 1)
                .flatMap(owner -> WorkloadRef.parse(owner).stream());
    }

    /** The value of {@link Keys#HIGHER_OWNERS}. */
    public static String format(List<WorkloadRef> higherOwners) {
        return higherOwners.stream().map(WorkloadRef::qualified).collect(Collectors.joining(","));
    }

    /** The name that users know a PodGroup by. */
    public static WorkloadRef workloadOf(ObjectMeta podGroup) {
        return of(podGroup).workloadOr(WorkloadRef.podGroup(WireValues.textOr(podGroup.getName(), "")));
    }

    /** The top owner, or {@code unowned}. A vcjob is a job in its own right, so its pods and group go by its name. */
    public WorkloadRef workloadOr(WorkloadRef unowned) {
        if (owners.isEmpty()) {
            return unowned;
        }
        return owners.getFirst().isVcjob() ? owners.getFirst() : owners.getLast();
    }
}
