package io.merapi.admission.core.nodes;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.FrameworkGpuDefaults;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.Architectures;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.TooLargeForNodesMessages;
import io.merapi.api.resources.Quantities;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Warns of a job whose gang would not fit on the current nodes even if they were empty. It applies the same rules to
 * each node as the scheduler, but only counts capacity and does not search for a placement, so it misses some such
 * jobs.
 */
final class GangFitWarnings {
    /** A job with more tasks is not checked, because each task can cost a pass over all nodes. */
    private static final int MAX_TASKS = 50;

    private static final String WILL_WAIT = "; the job will wait until the cluster has such nodes";

    private final JobSpec spec;
    private final NodeInventory inventory;
    private final Architectures architectures;
    private final List<String> nodeGroups;
    private final boolean singleNode;
    private final boolean mixesGpuKinds;
    private final boolean oneVendor;
    private final @Nullable String sharesCards;

    GangFitWarnings(JsonNode job, JobSpec spec, QueueSnapshot queues, NodeInventory inventory) {
        Function<String, @Nullable String> annotations =
                key -> FieldPath.ANNOTATIONS.key(key).valueIn(job).textValue();
        this.spec = spec;
        this.inventory = inventory;
        this.architectures = Architectures.of(annotations).or(queues.architectures(spec.queueOrDefault()));
        this.nodeGroups = queues.nodeGroups(spec.queueOrDefault());
        this.singleNode = "true".equals(annotations.apply(Keys.SINGLE_NODE));
        this.oneVendor = FrameworkGpuDefaults.keepsToOneVendor(spec, annotations);
        this.sharesCards = FrameworkGpuDefaults.cardSharing(spec, annotations.apply(Keys.SHARE_GPU_CARDS));
        this.mixesGpuKinds = "true".equals(annotations.apply(Keys.MIX_GPU_KINDS));
    }

    void check(ValidationResult result) {
        if (inventory.nodes().isEmpty() || spec.tasks().size() > MAX_TASKS || TemplateDecoder.areTooLarge(spec)) {
            return;
        }
        List<List<ResolvedGpuKind>> choices =
                oneVendor ? GpuVendorRules.kindsByVendor(spec, inventory.gpuKinds()) : List.of();
        if (check(inventory.gpuKinds(), result)
                && !choices.isEmpty()
                && choices.stream().noneMatch(kinds -> check(kinds, new ValidationResult()))) {
            result.warn(
                    JobSizeLimits.TASKS,
                    "they must have GPUs of one vendor, and no vendor's nodes could hold them all" + WILL_WAIT + "; "
                            + GpuVendorRule.HOW_TO_ALLOW_A_MIX);
        }
    }

    /** Says whether the gang may fit if it can have only these kinds of GPU, and warns if not. */
    private boolean check(List<ResolvedGpuKind> kinds, ValidationResult result) {
        boolean taskMinimumsApply =
                spec.minimum() >= spec.tasks().stream().mapToLong(Task::minimum).sum();
        long podsThatFit = 0;
        Map<PodVariant, Long> minimumPods = new LinkedHashMap<>();
        for (int position = 0; position < spec.tasks().size(); position++) {
            Task task = spec.tasks().get(position);
            List<PodVariant> variants = variants(task, kinds);
            long capacity = variants.isEmpty() ? task.replicas() : maxPodsThatFit(variants, task.replicas());
            if (taskMinimumsApply && !variants.isEmpty() && capacity < task.minimum()) {
                boolean fitsSharing = maxPodsThatFit(
                                variants.stream().map(PodVariant::sharingCards).toList(), task.replicas())
                        >= task.minimum();
                result.warn(
                        JobSizeLimits.TASKS.at(position),
                        (capacity == 0 ? explainNoFit(variants) : tooFewFit(task.minimum(), capacity))
                                + (fitsSharing ? ": " + SharedCardTotals.KEPT_APART : WILL_WAIT));
                return false;
            }
            podsThatFit += Math.min(capacity, task.replicas());
            if (taskMinimumsApply && variants.size() == 1 && task.dependsOn() == null) {
                minimumPods.merge(variants.getFirst(), task.minimum(), Long::sum);
            }
        }
        if (podsThatFit < Math.min(spec.minimum(), spec.totalReplicas())) {
            result.warn(JobSizeLimits.TASKS, tooFewFit(spec.minimum(), podsThatFit) + WILL_WAIT);
            return false;
        }
        return spec.tasks().size() == 1
                || (checkTotalRequests(minimumPods, result) && checkSharedCards(minimumPods, result));
    }

    private boolean checkSharedCards(Map<PodVariant, Long> pods, ValidationResult result) {
        Optional<String> noFit = new SharedCardTotals(pods, inventory, this::isFeasible).explainNoFit();
        noFit.ifPresent(message -> result.warn(JobSizeLimits.TASKS, message));
        return noFit.isEmpty();
    }

    /** The template's annotation overrides the job's. Without either, only pods that ask for any GPU are ranks. */
    private boolean needsOwnCard(Task task, boolean anyGpu) {
        String own = requireNonNull(task.template())
                .at("/metadata/annotations")
                .path(Keys.SHARE_GPU_CARDS)
                .asText();
        String shares = own.equals("true") || own.equals("false") ? own : sharesCards;
        return shares == null ? anyGpu && spec.minimum() > 1 : shares.equals("false");
    }

    /** Empty if the template is malformed or no GpuKind is eligible. Other rules report both cases. */
    private List<PodVariant> variants(Task task, List<ResolvedGpuKind> kinds) {
        try {
            GpuPodTemplate gpu = GpuPodTemplate.of(task.template()).orElse(null);
            return gpu == null
                    ? Stream.ofNullable(task.template())
                            .map(template -> PodVariant.of(hardware(""), template, 0, needsOwnCard(task, false)))
                            .toList()
                    : gpu.request().eligibleKinds(kinds).stream()
                            .map(kind -> PodVariant.of(
                                    hardware(kind.name()),
                                    gpu.forKind(kind),
                                    gpu.request().budgetOn(kind),
                                    needsOwnCard(task, true)))
                            .toList();
        } catch (IllegalArgumentException | UnsupportedOperationException malformed) {
            return List.of();
        }
    }

    /**
     * The most pods that fit together: on one node, one architecture or one GpuKind, where the job requires that.
     * Counting stops at {@code enough}.
     */
    private long maxPodsThatFit(List<PodVariant> variants, long enough) {
        Map<List<String>, Long> podsByDomain = new HashMap<>();
        long most = 0;
        for (Iterator<NodeInventory.NodeWithGpus> nodes = inventory.nodes().iterator();
                most < enough && nodes.hasNext(); ) {
            NodeInventory.NodeWithGpus node = nodes.next();
            String domain = node.facts()
                    .label(singleNode ? Requirement.NODE_NAME : architectures.isSingle() ? Architectures.LABEL : "");
            for (PodVariant variant : variants) {
                long pods = variant.podsThatFitOn(node);
                if (pods > 0 && isFeasible(variant, node)) {
                    most = Math.max(
                            most,
                            podsByDomain.merge(
                                    List.of(
                                            domain,
                                            mixesGpuKinds
                                                    ? ""
                                                    : variant.hardware().gpuKind()),
                                    pods,
                                    Long::sum));
                }
            }
        }
        return most;
    }

    private boolean isFeasible(PodVariant variant, NodeInventory.NodeWithGpus node) {
        NodeCapacityFacts nodeFacts = node.facts();
        return variant.hardware().isMetBy(nodeFacts.label(Architectures.LABEL), node.gpus())
                && (nodeGroups.isEmpty() || nodeGroups.contains(nodeFacts.label(Keys.NODE_GROUP)))
                && nodeFacts.satisfies(variant.constraints());
    }

    private List<NodeCapacityFacts> feasibleNodes(Collection<PodVariant> variants) {
        return inventory.nodes().stream()
                .filter(node -> variants.stream().anyMatch(variant -> isFeasible(variant, node)))
                .map(NodeInventory.NodeWithGpus::facts)
                .toList();
    }

    private String explainNoFit(List<PodVariant> variants) {
        PodVariant variant = variants.stream()
                .filter(each -> !feasibleNodes(List.of(each)).isEmpty())
                .findFirst()
                .orElse(null);
        if (variant == null) {
            return "no node suits its selector, affinity and tolerations"
                    + (variants.getFirst().hardware().gpuKind().isEmpty() ? "" : ", its kinds of GPU")
                    + (architectures.names().isEmpty()
                            ? ""
                            : ", the architectures " + MessageText.list(architectures.names()))
                    + (nodeGroups.isEmpty()
                            ? ""
                            : ", and the node groups of queue " + MessageText.quote(spec.queueOrDefault()));
        }
        List<NodeCapacityFacts> feasible = feasibleNodes(List.of(variant));
        String cards = variant.vgpu() == null ? null : variant.vgpu().explainNoFit(feasible);
        if (cards != null) {
            return cards;
        }
        for (var request : variant.requests().entrySet()) {
            long largest = feasible.stream()
                    .mapToLong(nodeFacts -> nodeFacts.allocatableOf(request.getKey()))
                    .max()
                    .orElse(0);
            if (largest < request.getValue()) {
                return "a pod needs " + describe(request.getKey(), request.getValue())
                        + TooLargeForNodesMessages.exceedsLargestNode(
                                largest, Quantities.format(request.getKey(), largest));
            }
        }
        return "no node that a pod may use has all that it asks for";
    }

    /** Catches a job whose tasks each fit, but whose total requests exceed the total allocatable. */
    private boolean checkTotalRequests(Map<PodVariant, Long> pods, ValidationResult result) {
        Map<String, Double> shortfall = new TreeMap<>();
        pods.forEach((variant, count) -> variant.requests()
                .forEach((resource, amount) -> shortfall.merge(resource, (double) amount * count, Double::sum)));
        Map<String, Double> needed = Map.copyOf(shortfall);
        for (Iterator<NodeInventory.NodeWithGpus> nodes = inventory.nodes().iterator();
                !shortfall.isEmpty() && nodes.hasNext(); ) {
            NodeInventory.NodeWithGpus node = nodes.next();
            if (pods.keySet().stream().anyMatch(variant -> isFeasible(variant, node))) {
                shortfall.replaceAll(
                        (resource, amount) -> amount - (double) node.facts().allocatableOf(resource));
                shortfall.values().removeIf(amount -> amount <= 0);
            }
        }
        Optional<String> lacking = shortfall.keySet().stream()
                .filter(resource -> needed.getOrDefault(resource, 0.0) > 0)
                .findFirst();
        lacking.ifPresent(resource -> result.warn(
                JobSizeLimits.TASKS,
                "together they need "
                        + describe(resource, needed.getOrDefault(resource, 0.0).longValue())
                        + TooLargeForNodesMessages.EXCEEDS_ALL_NODES + WILL_WAIT));
        return lacking.isEmpty();
    }

    private String tooFewFit(long minimum, long capacity) {
        String colocation = singleNode ? " on one node" : architectures.isSingle() ? " on one architecture" : "";
        return TooLargeForNodesMessages.gangOf(minimum) + colocation + ", and the nodes that they may use could hold "
                + capacity;
    }

    private HardwareRequirement hardware(String gpuKind) {
        return new HardwareRequirement(gpuKind, architectures.names());
    }

    private static String describe(String resource, long amount) {
        return Quantities.format(resource, amount) + " " + WireValues.truncate(resource, 100);
    }
}
