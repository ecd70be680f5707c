package io.merapi.admission.core.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.vgpu.VgpuResources;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The least that a gang's minimum can be charged of a resource, wherever it runs. A gang that needs more than a limit
 * by this count can never start. What is not certain, such as a pod's part of a shared card, counts as nothing.
 */
public final class MinimumRequests {
    private static final long ONE_GPU = 1_000;

    /** The pods of one task: how many must run, how many more may, and what each is charged. */
    private record TaskPods(long required, long optional, long each, boolean later) {}

    private final Supplier<NodeInventory> inventory;
    private @Nullable Set<NodeGpuResource> offers;

    /** The nodes are read only for a limit on GPUs. */
    public MinimumRequests(Supplier<NodeInventory> inventory) {
        this.inventory = inventory;
    }

    /** An amount as in {@link Quantities}. It saturates at Long.MAX_VALUE. */
    public long of(JobSpec job, String resource) {
        boolean taskMinimumsApply =
                job.minimum() >= job.tasks().stream().mapToLong(Task::minimum).sum();
        var tasks = new ArrayList<TaskPods>();
        for (Task task : job.tasks()) {
            long required = taskMinimumsApply ? task.minimum() : 0;
            tasks.add(new TaskPods(
                    required,
                    Math.max(0, task.replicas() - required),
                    ofPod(task.template(), resource),
                    task.dependsOn() != null));
        }
        // A task that depends on others may run after they have ended.
        long first = 0;
        long later = 0;
        long missing = tasks.stream().anyMatch(TaskPods::later) ? 0 : job.minimum();
        for (TaskPods task : tasks) {
            first = task.later() ? first : plus(first, task.required(), task.each());
            later = task.later() ? Math.max(later, plus(0, task.required(), task.each())) : later;
            missing -= task.required();
        }
        tasks.sort(Comparator.comparingLong(TaskPods::each));
        for (TaskPods task : tasks) {
            long pods = Math.clamp(missing, 0, task.optional());
            first = plus(first, pods, task.each());
            missing -= pods;
        }
        return Math.max(first, later);
    }

    /** The same for a PodGroup, by its minResources. */
    public long of(PodGroupSpec group, String resource) {
        var requests = new HashMap<String, Long>();
        try {
            group.minResources().forEach((key, quantity) -> {
                String name = key.replaceFirst("^requests\\.", "");
                if (quantity != null && !key.startsWith("limits.")) {
                    requests.merge(name, Quantities.amount(name, quantity), Math::max);
                }
            });
        } catch (IllegalArgumentException malformed) {
            return 0;
        }
        long anyGpus = requests.getOrDefault(Keys.ANY_GPU, 0L) / ONE_GPU;
        return Quantities.countsGpus(resource)
                ? Math.max(ofVendorGpus(requests, resource), plus(0, anyGpus, ofOneGpu(_ -> true, true, resource)))
                : requests.getOrDefault(resource, 0L);
    }

    /** 0 for a malformed template, which other rules report. */
    private long ofPod(@Nullable JsonNode template, String resource) {
        if (template == null || resource.equals(Quantities.PODS)) {
            return template == null ? 0 : 1;
        }
        try {
            GpuPodTemplate gpu = GpuPodTemplate.of(template).orElse(null);
            Map<String, Long> requests =
                    PodResources.requests(TemplateDecoder.podSpecOf(gpu == null ? template : gpu.withoutGpu()));
            if (!Quantities.countsGpus(resource)) {
                return requests.getOrDefault(resource, 0L);
            }
            if (gpu == null) {
                return ofVendorGpus(requests, resource);
            }
            List<String> kinds = gpu.request().eligibleKinds(inventory.get().gpuKinds()).stream()
                    .map(ResolvedGpuKind::name)
                    .toList();
            return gpu.request().count() * ofOneGpu(offer -> kinds.contains(offer.kind()), false, resource);
        } catch (IllegalArgumentException | UnsupportedOperationException malformed) {
            return 0;
        }
    }

    private long ofVendorGpus(Map<String, Long> requests, String resource) {
        long sum = 0;
        for (var request : requests.entrySet()) {
            String name = request.getKey();
            if (name.contains("/") && !Quantities.countsGpus(name)) {
                long each = ofOneGpu(offer -> offer.resource().equals(name), name.endsWith("/gpu"), resource);
                sum = plus(sum, request.getValue(), each);
            }
        }
        return sum;
    }

    /**
     * What one unit of any of these offers counts for in a derived resource.
     *
     * @param wholeIfNotOffered whether it counts as a whole card while no node offers it, as it does in the scheduler
     */
    private long ofOneGpu(Predicate<NodeGpuResource> usable, boolean wholeIfNotOffered, String resource) {
        boolean anyKind = resource.equals(Keys.ANY_GPU);
        return offers().stream()
                .filter(usable)
                .mapToLong(offer -> isShared(offer) || !(anyKind || resource.equals(Keys.GPU_OF_KIND + offer.kind()))
                        ? 0
                        : offer.fractionOf(ONE_GPU))
                .min()
                .orElse(wholeIfNotOffered && anyKind ? ONE_GPU : 0);
    }

    private static boolean isShared(NodeGpuResource offer) {
        return offer.sharedBy() > 1 || VgpuResources.DEFAULT.names().contains(offer.resource());
    }

    private Set<NodeGpuResource> offers() {
        if (offers == null) {
            offers = inventory.get().nodes().stream()
                    .flatMap(node -> node.gpus().stream())
                    .collect(Collectors.toSet());
        }
        return offers;
    }

    private static long plus(long sum, long count, long each) {
        return BigInteger.valueOf(Math.max(0, count))
                .multiply(BigInteger.valueOf(Math.max(0, each)))
                .add(BigInteger.valueOf(sum))
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
    }
}
