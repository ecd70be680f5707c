package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.error.CommandException;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a user means by NAME or KIND/NAME: a vcjob, a PodGroup, a pod, or any of their owners.
 *
 * @param ref the object that has the name
 * @param jobs the vcjobs and the other PodGroups that it is, owns or has pods in, the oldest first. A Deployment has two
 *     during a rolling update, and a JobFlow one for each step that has begun. It is empty if its pods have no group
 * @param pods the pods that it is or owns, directly or through its jobs
 */
public record NamedWorkload(WorkloadRef ref, List<StoredObject> jobs, List<StoredObject> pods) {
    private static final int MAX_SPELLING_CANDIDATES = 5_000;

    /** Like {@link #search}, but fails with the nearest name if nothing has this one. */
    public static NamedWorkload find(ClusterSnapshot cluster, String namespace, String text) {
        return search(cluster, namespace, text).orElseThrow(() -> notFound(cluster, namespace, text));
    }

    /**
     * A bare name is a vcjob's if there is one, because vcjobs are listed without their kind. Otherwise a name that
     * fits unrelated objects throws a {@link CommandException} that lists them.
     */
    public static Optional<NamedWorkload> search(ClusterSnapshot cluster, String namespace, String text) {
        List<StoredObject> objects = objectsIn(cluster, namespace);
        String name = nameIn(text);
        List<WorkloadRef> refs = namesOfKind(cluster, objects, text)
                .filter(ref -> ref.name().equals(name))
                .toList();
        if (text.equals(name)
                && cluster.find(Job.class, StoredObject.key(namespace, name)).isPresent()) {
            refs = List.of(WorkloadRef.vcjob(name));
        }
        List<NamedWorkload> found =
                refs.stream().map(ref -> of(cluster, ref, objects)).toList();
        // Operators often name a PodGroup after its owner. An owner is listed after what it owns, and is preferred.
        Optional<NamedWorkload> whole = found.reversed().stream()
                .filter(one -> found.stream().allMatch(one::includes))
                .findFirst();
        if (whole.isEmpty() && !found.isEmpty()) {
            throw ambiguous(text, refs);
        }
        return whole;
    }

    /** The part after the slash, if there is one. */
    public static String nameIn(String text) {
        return text.substring(text.indexOf('/') + 1);
    }

    /** For a command that acts on vcjobs only. Fails if the text names another kind. */
    public static String vcjobNameIn(String text) {
        if (!allowsKindOf(text, WorkloadRef.vcjob(""))) {
            throw new CommandException(WireValues.quote(text) + " is not a vcjob, and this command takes only those");
        }
        return nameIn(text);
    }

    /** Whether the text has no kind, or that of this object. */
    public static boolean allowsKindOf(String text, WorkloadRef object) {
        return !text.contains("/") || KindNames.matches(text.substring(0, text.indexOf('/')), object);
    }

    private static List<StoredObject> objectsIn(ClusterSnapshot cluster, String namespace) {
        return Stream.<Class<? extends HasMetadata>>of(Pod.class, PodGroup.class, Job.class)
                .flatMap(kind -> cluster.all(kind).stream())
                .filter(object -> object.namespace().equals(namespace))
                .toList();
    }

    /** The objects' own names come before those of their owners. */
    private static Stream<WorkloadRef> namesOfKind(ClusterSnapshot cluster, List<StoredObject> objects, String text) {
        return Stream.concat(
                        objects.stream().map(WorkloadNames::refOf),
                        objects.stream().flatMap(object -> WorkloadNames.ownersIn(cluster, object).owners().stream()))
                .distinct()
                .filter(ref -> allowsKindOf(text, ref));
    }

    private static NamedWorkload of(ClusterSnapshot cluster, WorkloadRef ref, List<StoredObject> objects) {
        Map<WorkloadRef, StoredObject> byRef =
                objects.stream().collect(Collectors.toMap(WorkloadNames::refOf, Function.identity()));
        Set<StoredObject> owned = objects.stream()
                .filter(object -> WorkloadNames.refOf(object).equals(ref)
                        || WorkloadNames.ownersIn(cluster, object).owners().contains(ref))
                .collect(Collectors.toSet());
        // Only the pod is meant, though it may own its PodGroup.
        boolean onePod = ref.is("", "Pod");
        Set<StoredObject> ownedJobs = owned.stream()
                .filter(object -> object.kind() != Pod.class && !onePod)
                .flatMap(object -> jobOf(object, byRef).stream())
                .collect(Collectors.toSet());
        return new NamedWorkload(
                ref,
                owned.stream()
                        .flatMap(object -> jobOf(object, byRef).stream())
                        .distinct()
                        .sorted(Comparator.comparing(StoredObject::created).thenComparing(StoredObject::name))
                        .toList(),
                objects.stream()
                        .filter(object -> object.kind() == Pod.class)
                        .filter(pod -> owned.contains(pod)
                                || jobOf(pod, byRef).filter(ownedJobs::contains).isPresent())
                        .toList());
    }

    /** The vcjob that the object is or belongs to, or else the PodGroup. */
    private static Optional<StoredObject> jobOf(StoredObject object, Map<WorkloadRef, StoredObject> byRef) {
        if (object.kind() == Job.class) {
            return Optional.of(object);
        }
        return JobSummary.ownerJobKey(object)
                .map(_ -> byRef.get(
                        WorkloadRef.vcjob(object.controller().path("name").asText())))
                .or(() -> Optional.ofNullable(
                        object.kind() == PodGroup.class
                                ? object
                                : byRef.get(WorkloadRef.podGroup(object.annotation(Keys.GROUP_NAME)))));
    }

    private boolean includes(NamedWorkload other) {
        return Set.copyOf(jobs).containsAll(other.jobs) && Set.copyOf(pods).containsAll(other.pods);
    }

    private static CommandException ambiguous(String text, List<WorkloadRef> refs) {
        boolean distinct = refs.stream().map(WorkloadRef::toString).distinct().count() == refs.size();
        return new CommandException(WireValues.quote(text) + " is ambiguous; name one of "
                + refs.stream()
                        .map(ref -> distinct ? ref.toString() : ref.qualified().toLowerCase(Locale.ROOT))
                        .sorted()
                        .collect(Collectors.joining(", ")));
    }

    public static CommandException notFound(ClusterSnapshot cluster, String namespace, String text) {
        String name = nameIn(text);
        List<StoredObject> objects = objectsIn(cluster, namespace);
        String kind = text.equals(name) ? "vcjob, podgroup or pod" : text.substring(0, text.indexOf('/'));
        boolean isListed = Stream.of(WorkloadRef.vcjob(name), WorkloadRef.podGroup(name), WorkloadRef.pod(name))
                .anyMatch(ref -> allowsKindOf(text, ref));
        String hint = namesOfKind(cluster, objects, name)
                .filter(ref -> ref.name().equals(name))
                .reduce((_, higher) -> higher)
                .map(ref -> "; did you mean " + WireValues.quote(ref.toString()) + "?")
                .orElseGet(() -> Names.didYouMean(
                        name,
                        namesOfKind(cluster, objects, text)
                                .limit(MAX_SPELLING_CANDIDATES)
                                .map(WorkloadRef::name)
                                .toList()));
        return new CommandException("namespace " + WireValues.quote(namespace) + " has no " + kind + " "
                + WireValues.quote(name)
                + (text.equals(name)
                        ? ", and no other workload of that name"
                        : isListed ? "" : " with a PodGroup or pods")
                + (isListed || !hint.isEmpty() ? hint : "; if it exists, kubectl describe says why it has none"));
    }
}
