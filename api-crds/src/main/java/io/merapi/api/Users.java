package io.merapi.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Says which user a piece of work counts under. A user's name is any text that the cluster's authenticator gives, so it
 * may hold commas, quotes and control characters.
 *
 * <p>The annotation {@link Keys#USER} is trusted only on the kinds on which admission writes it: Volcano's Job, CronJob,
 * JobFlow, JobTemplate and PodGroup. Never pass the metadata of another kind to this class.
 */
public final class Users {
    /** No name that this class returns is longer, so records that are kept by user have a bounded size. */
    public static final int MAX_LENGTH = 253;

    /** The annotations that only admission writes. */
    public static final List<String> ANNOTATIONS = List.of(Keys.USER, Keys.EDITED_BY, Keys.EDITED_AT);

    private static final String NAMESPACE_PREFIX = "namespace/";

    private Users() {}

    /** The user of a Job, CronJob, JobFlow or PodGroup: its submitter, or else {@code namespace/NAME}. */
    public static String of(ObjectMeta object) {
        return of(
                WireValues.textOr(object.getNamespace(), ""), submitter(object).orElse(""));
    }

    /** The same, from the object's namespace and the value of its annotation, which may be empty. */
    public static String of(String namespace, String annotation) {
        return annotation.isEmpty() ? ofNamespace(namespace) : shortened(annotation);
    }

    /** The user of the work in a namespace that has no known submitter. */
    public static String ofNamespace(String namespace) {
        return NAMESPACE_PREFIX + namespace;
    }

    /** The submitter that admission has recorded, if any. */
    public static Optional<String> submitter(ObjectMeta object) {
        return recorded(object, Keys.USER);
    }

    /** Whom the jobs of a CronJob or JobFlow count under: whoever last changed what it runs, or else its submitter. */
    public static Optional<String> passedOnBy(ObjectMeta owner) {
        return recorded(owner, Keys.EDITED_BY).or(() -> submitter(owner));
    }

    /**
     * Whom a job counts under that a JobFlow makes from a JobTemplate. The flow's user chose the template as it was
     * then, so if it has been written since, the job is the work of whoever wrote it.
     */
    public static Optional<String> passedOnBy(ObjectMeta flow, ObjectMeta template) {
        return passedOnBy(writtenAt(template).compareTo(writtenAt(flow)) > 0 ? template : flow);
    }

    /** In UTC and whole seconds, so the order of the texts is that of the times. */
    private static String writtenAt(ObjectMeta object) {
        return recorded(object, Keys.EDITED_AT).orElse(WireValues.textOr(object.getCreationTimestamp(), ""));
    }

    /** The user that the scheduler wrote on a pod when it bound it, or empty. It means nothing on an unbound pod. */
    public static String boundUser(Map<String, String> podAnnotations) {
        return shortened(podAnnotations.getOrDefault(Keys.BOUND_USER, ""));
    }

    private static Optional<String> recorded(ObjectMeta object, String key) {
        String name = WireValues.mapOrEmpty(object.getAnnotations()).get(key);
        return name == null || name.isEmpty() ? Optional.empty() : Optional.of(shortened(name));
    }

    /** A name that is too long keeps its start, and ends in a digest so that it stays distinct. */
    public static String shortened(String name) {
        if (name.length() <= MAX_LENGTH) {
            return name;
        }
        String digest = "~" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
        int end = MAX_LENGTH - digest.length();
        return name.substring(0, Character.isLowSurrogate(name.charAt(end)) ? end - 1 : end) + digest;
    }
}
