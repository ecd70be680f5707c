package io.merapi.cli.queues;

import io.merapi.api.Keys;
import io.merapi.api.gpu.VendorLabels;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.status.MetricsSnapshot;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The jobs and resource usage of one queue, including those of its descendants. The components are the fields of the
 * JSON output.
 *
 * @param gauges its usage of CPU, memory and GPUs, against its deserved share
 * @param devices the same for the DRA devices that it uses or deserves, by {@code deviceclass/CLASS} and by each of their
 *     capacities, and for the GPUs of one vendor or kind that its spec.deserved names
 * @param overShare the resources of {@code gauges} and {@code devices} of which it uses more than its share
 */
public record QueueSummary(
        String name,
        String parent,
        int depth,
        String state,
        String created,
        int weight,
        int running,
        int waiting,
        List<ResourceUtilization> gauges,
        List<ResourceUtilization> devices,
        List<String> overShare,
        Map<String, String> capability) {

    /**
     * Lists the queues with parents before their children. The deserved shares are those of the {@code scheduler}, and
     * 0 without one. Then the cluster may lack some jobs too, so they are counted as the queues' statuses say.
     */
    public static List<QueueSummary> allIn(ClusterSnapshot cluster, @Nullable Scheduler scheduler) {
        Map<String, Map<String, Long>> deserved = scheduler == null
                ? Map.of()
                : scheduler.metrics().queues().stream()
                        .collect(Collectors.toMap(
                                MetricsSnapshot.QueueFigures::name, MetricsSnapshot.QueueFigures::deserved));
        QueueTree<StoredObject> tree = QueueObjects.tree(cluster);
        var treeWalker = new TreeWalker(
                cluster,
                tree,
                new HashMap<>(deserved),
                scheduler != null && cluster.schedulerSettings().config().usesDeservedFromSpec(),
                scheduler == null
                        ? null
                        : JobSummary.allIn(cluster).stream().collect(Collectors.groupingBy(JobSummary::queue)),
                new HashSet<>());
        // A queue whose parent is missing, or that is part of a cycle, is shown at the top level.
        return cluster.all(Queue.class).stream()
                .sorted(Comparator.comparing((StoredObject queue) -> !QueueTree.isRoot(queue.name()))
                        .thenComparing(queue -> tree.find(parentOf(queue)).isPresent()))
                .flatMap(queue -> treeWalker.subtree(queue, 0).stream())
                .toList();
    }

    private static String parentOf(StoredObject queue) {
        return QueueTree.isRoot(queue.name()) ? "" : QueueObjects.parentOf(queue);
    }

    /** Walks the queue tree depth first, and visits each queue once even if parents form a cycle. */
    private record TreeWalker(
            ClusterSnapshot cluster,
            QueueTree<StoredObject> tree,
            Map<String, Map<String, Long>> shares,
            boolean deservedFromSpec,
            @Nullable Map<String, List<JobSummary>> jobsByQueue,
            Set<String> visited) {
        List<QueueSummary> subtree(StoredObject queue, int depth) {
            if (!visited.add(queue.name())) {
                return List.of();
            }
            List<QueueSummary> descendants = tree.children(queue.name()).stream()
                    .flatMap(child -> subtree(child, depth + 1).stream())
                    .toList();
            List<QueueSummary> children = descendants.stream()
                    .filter(view -> view.depth() == depth + 1)
                    .toList();
            Map<String, Long> used = cluster.factsOf(queue)
                    .map(facts -> ((QueueFacts) facts).allocated())
                    .orElse(Map.of());
            Map<String, Long> share = shareOf(queue, children);
            List<String> devices = Stream.concat(
                            Stream.concat(used.keySet().stream(), share.keySet().stream())
                                    .filter(DeviceResources::isDevice),
                            statedShares(queue).stream()
                                    .filter(name -> VendorLabels.isGpu(name) || name.startsWith(Keys.GPU_OF_KIND)))
                    .distinct()
                    .sorted()
                    .toList();
            Stream<String> overShare = Stream.concat(ResourceUtilization.RESOURCES.stream(), devices.stream())
                    .filter(resource -> isOverShare(
                            queue, resource, used.getOrDefault(resource, 0L), share.getOrDefault(resource, 0L)));
            var capability = new TreeMap<String, String>();
            queue.json()
                    .at("/spec/capability")
                    .forEachEntry((resource, amount) -> capability.put(resource, amount.asText()));
            var view = new QueueSummary(
                    queue.name(),
                    parentOf(queue),
                    depth,
                    queue.text("/status/state"),
                    queue.text("/metadata/creationTimestamp"),
                    queue.json().at("/spec/weight").asInt(1),
                    count(queue, job -> job.phase().equals("Running"), "running")
                            + children.stream().mapToInt(QueueSummary::running).sum(),
                    count(queue, JobSummary::waiting, "pending", "inqueue")
                            + children.stream().mapToInt(QueueSummary::waiting).sum(),
                    gauges(ResourceUtilization.RESOURCES.stream(), used, share),
                    gauges(devices.stream(), used, share),
                    gauges(overShare, used, share).stream()
                            .map(ResourceUtilization::resource)
                            .toList(),
                    capability);
            return Stream.concat(Stream.of(view), descendants.stream()).toList();
        }

        /**
         * An excess that vanishes in rounding does not count. Nor does a resource that the queue's spec.deserved leaves
         * out, since the scheduler ignores it.
         */
        private boolean isOverShare(StoredObject queue, String resource, long used, long share) {
            Set<String> stated = statedShares(queue);
            boolean leftOut = share == 0 && !stated.isEmpty() && !stated.contains(resource);
            return jobsByQueue != null
                    && !QueueTree.isRoot(queue.name())
                    && !leftOut
                    && used > share
                    && !ResourceUtilization.rounded(resource, used)
                            .equals(ResourceUtilization.rounded(resource, share));
        }

        /** The resources of the queue's spec.deserved, if the scheduler goes by it. */
        private Set<String> statedShares(StoredObject queue) {
            return deservedFromSpec
                    ? queue.spec()
                            .path("deserved")
                            .propertyStream()
                            .map(Map.Entry::getKey)
                            .collect(Collectors.toSet())
                    : Set.of();
        }

        private int count(StoredObject queue, Predicate<JobSummary> which, String... statusFields) {
            return jobsByQueue == null
                    ? Stream.of(statusFields)
                            .mapToInt(field -> queue.status().path(field).asInt())
                            .sum()
                    : (int) jobsByQueue.getOrDefault(queue.name(), List.of()).stream()
                            .filter(which)
                            .count();
        }

        /** A parent deserves at least what its children do together. */
        private Map<String, Long> shareOf(StoredObject queue, List<QueueSummary> children) {
            Map<String, Long> share = new HashMap<>();
            children.forEach(child -> shares.getOrDefault(child.name(), Map.of())
                    .forEach((resource, amount) -> share.merge(resource, amount, ResourceVector::sum)));
            shares.getOrDefault(queue.name(), Map.of())
                    .forEach((resource, amount) -> share.merge(resource, amount, Math::max));
            shares.put(queue.name(), share);
            return share;
        }

        private static List<ResourceUtilization> gauges(
                Stream<String> resources, Map<String, Long> used, Map<String, Long> share) {
            return resources
                    .map(resource -> ResourceUtilization.of(
                            resource, used.getOrDefault(resource, 0L), share.getOrDefault(resource, 0L)))
                    .filter(gauge -> gauge.used() > 0 || gauge.of() > 0 || !DeviceResources.isDevice(gauge.resource()))
                    .toList();
        }
    }
}
