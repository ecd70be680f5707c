package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.prebind.dra.DeviceLedger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The kinds of Kubernetes objects that affect scheduling, and so belong in a snapshot. */
public final class SchedulingKinds {
    public static final List<Class<? extends HasMetadata>> ALL = Stream.<Class<? extends HasMetadata>>concat(
                    WatchedKinds.all().map(WatchedKind::kind), Stream.of(Job.class, Pod.class))
            .toList();

    /** Free capacity can be computed only if all objects of these kinds are known. */
    public static final List<Class<? extends HasMetadata>> REQUIRED =
            List.of(Node.class, Queue.class, PodGroup.class, Job.class, Pod.class);

    /** The nodes, and the kinds that say what GPUs and other devices those have and which claims have them. */
    public static final List<Class<? extends HasMetadata>> HARDWARE = Stream.<Class<? extends HasMetadata>>concat(
                    Stream.of(Node.class, GpuKind.class),
                    DeviceLedger.WATCHED_KINDS.stream().map(WatchedKind::kind))
            .toList();

    /** The kinds that decide who may use a queue. */
    private static final List<Class<? extends HasMetadata>> POLICIES =
            List.of(QueuePolicy.class, Namespace.class, PriorityClass.class);

    /** The kinds from which the usage of queues and nodes is computed. */
    public static final List<Class<? extends HasMetadata>> FOR_USAGE = Stream.of(
                    REQUIRED, HARDWARE, POLICIES, List.of(NodeReservation.class))
            .<Class<? extends HasMetadata>>flatMap(List::stream)
            .distinct()
            .toList();

    private static final Map<String, Class<? extends HasMetadata>> BY_TYPE = ALL.stream()
            .collect(Collectors.toMap(
                    kind -> HasMetadata.getApiVersion(kind) + " " + HasMetadata.getKind(kind), kind -> kind));

    private SchedulingKinds() {}

    public static Optional<Class<? extends HasMetadata>> of(JsonNode object) {
        return Optional.ofNullable(BY_TYPE.get(
                object.path("apiVersion").asText() + " " + object.path("kind").asText()));
    }

    public static boolean isNamespaced(Class<? extends HasMetadata> kind) {
        return Namespaced.class.isAssignableFrom(kind);
    }

    /** An object of the kind that has only a name. */
    public static ObjectNode newObject(Class<? extends HasMetadata> kind, String name) {
        ObjectNode object =
                Json.object().put("apiVersion", HasMetadata.getApiVersion(kind)).put("kind", HasMetadata.getKind(kind));
        object.putObject("metadata").put("name", name);
        return object;
    }

    public static String kubectlPlural(Class<? extends HasMetadata> kind) {
        return kind == Job.class ? "vcjobs" : HasMetadata.getPlural(kind);
    }

    /** The kind's name on a kubectl command line, such as vcjob or node. */
    public static String kubectlName(Class<? extends HasMetadata> kind) {
        return kind == Job.class ? "vcjob" : HasMetadata.getKind(kind).toLowerCase(Locale.ROOT);
    }
}
