package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.OneVendorTasks;
import io.merapi.scheduler.cache.OneVendorTasks.Task;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UnresolvableFitExplainer;
import io.merapi.scheduler.queueing.SchedulingSignature;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which vendors are still open to a job that must keep to one, and says so in its wait reason. */
public final class GpuVendorLimits {
    /**
     * For the wait reason of a gang whose waiting pods could have other GPUs if the job could mix vendors.
     *
     * @param roles the tasks of those pods
     */
    record Limit(Set<String> vendors, Set<String> roles) implements SchedulingSignature.Part {
        String describe() {
            return "the job's tasks must have GPUs of one vendor (" + String.join(" or ", vendors) + "), and "
                    + GpuVendorRule.HOW_TO_ALLOW_A_MIX;
        }
    }

    /** The vendors that have enough GPUs for a job's later tasks, as of one layout of the cluster and one spec. */
    private static final class LargeEnough implements FeatureStates.State {
        Set<String> vendors = Set.of();
        long layoutVersion = -1;

        @Nullable
        OneVendorTasks tasks;
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final GpuKindSearch search;
    private final UnresolvableFitExplainer fitErrors;

    GpuVendorLimits(ClusterCache cache, Framework framework, Placer placer) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.search = new GpuKindSearch(cache.resources(), placer);
        this.fitErrors = new UnresolvableFitExplainer(cache, framework);
    }

    /**
     * The vendors of which the gang's tasks may all take one. Null if each task may take any. That includes a job which
     * began on several before the rule applied to it, until none of its pods is left.
     *
     * @param isFixed whether a task has come too far to get another kind
     */
    @Nullable
    Set<String> open(Gang gang, Predicate<String> isFixed) {
        OneVendorTasks tasks = gang.gpuTasks().oneVendor();
        if (tasks == null) {
            return null;
        }
        Set<String> inUse = new TreeSet<>();
        gang.gpuTasks().byRole().keySet().stream()
                .filter(isFixed)
                .forEach(role -> inUse.addAll(vendorsOfFixedTask(gang, tasks, role)));
        Set<String> chosen = chosen(gang, tasks);
        Set<String> named = tasks.rule().namedVendors();
        boolean isMixed = chosen.size() > 1 || (!named.isEmpty() && !named.containsAll(chosen));
        if (inUse.size() > 1 || (isMixed && gang.pods().count(GpuKindChoiceReconciler.BEGUN) > 0)) {
            return null;
        }
        return !inUse.isEmpty()
                ? inUse
                : tasks.hasLaterTasks()
                        ? largeEnough(gang, tasks)
                        : tasks.rule().suitableVendors();
    }

    /** The vendors of the kinds that its tasks have now. */
    static Set<String> chosen(Gang gang, OneVendorTasks tasks) {
        return tasks.vendorsOf(gang.gpuTasks().byRole().keySet().stream()
                .flatMap(role -> gang.gpuTasks().choice().kinds(role).stream()));
    }

    /** The pods are asked only if the choice was lost with the PodGroup, or its kind has been deleted. */
    private Set<String> vendorsOfFixedTask(Gang gang, OneVendorTasks tasks, String role) {
        Set<String> chosen = tasks.vendorsOf(gang.gpuTasks().choice().kinds(role).stream());
        return !chosen.isEmpty()
                ? chosen
                : gang.pods().stream(GpuKindChoiceReconciler.BEGUN)
                        .filter(pod -> pod.facts().role().equals(role))
                        .flatMap(pod -> GpuVendorRule.vendorsNamed(
                                pod.facts().requirements().requests(),
                                pod.taskKey().gpuKind(),
                                cache.gpuKinds().models())
                                .stream())
                        .collect(Collectors.toSet());
    }

    /**
     * The first tasks decide the vendor, so they must not take one on which the later tasks could never start. Those may
     * run beside the first ones, so vendors that could hold all tasks at once go before those that could hold each in
     * turn. If no vendor could, all stay open, and the later tasks wait for more nodes.
     */
    private Set<String> largeEnough(Gang gang, OneVendorTasks tasks) {
        LargeEnough known = gang.featureStates().get(LargeEnough.class, LargeEnough::new);
        if (known.layoutVersion != cache.layoutVersion() || !tasks.equals(known.tasks)) {
            List<List<Task>> inTurn = Stream.concat(
                            Stream.of(tasks.tasks().stream()
                                    .filter(task -> !task.later())
                                    .toList()),
                            tasks.tasks().stream().filter(Task::later).map(List::of))
                    .toList();
            known.vendors = Stream.of(List.of(tasks.tasks()), inTurn)
                    .map(stages -> holdingEach(gang, tasks, stages))
                    .filter(vendors -> !vendors.isEmpty())
                    .findFirst()
                    .orElseGet(tasks.rule()::suitableVendors);
            known.layoutVersion = cache.layoutVersion();
            known.tasks = tasks;
        }
        return known.vendors;
    }

    private Set<String> holdingEach(Gang gang, OneVendorTasks tasks, List<List<Task>> stages) {
        Set<String> vendors = tasks.rule().suitableVendors();
        vendors.removeIf(vendor -> !stages.stream().allMatch(stage -> couldHold(gang, tasks, vendor, stage)));
        return vendors;
    }

    /** Whether the minimums of these tasks would fit together on the vendor's empty nodes. */
    private boolean couldHold(Gang gang, OneVendorTasks tasks, String vendor, List<Task> stage) {
        QueueInfo queue = gang.queue();
        if (queue == null || stage.isEmpty()) {
            return true;
        }
        Map<String, SwitchableGpuPods.Task> open = new TreeMap<>();
        Map<PodSetKey, Integer> named = new LinkedHashMap<>();
        for (Task task : stage) {
            if (tasks.rule().named().containsKey(task.role())) {
                named.put(task.options().getFirst(), task.minimum());
            } else {
                List<PodSetKey> options = task.options().stream()
                        .filter(option ->
                                tasks.isOf(Set.of(vendor), option.taskKey().gpuKind()))
                        .toList();
                Map<String, Integer> pods = Map.of(options.getFirst().taskKey().gpuKind(), task.minimum());
                open.put(task.role(), new SwitchableGpuPods.Task(options, pods, task.minimum()));
            }
        }
        var switchable =
                new SwitchableGpuPods(open, requireNonNull(gang.facts()).spec().mixesGpuKinds(), Map.of());
        var minimum = new GangMinimum(
                stage.stream().mapToInt(Task::minimum).sum(),
                stage.stream().collect(Collectors.toMap(Task::role, Task::minimum)));
        return search
                .combinations(queue, NodeReservationAccess.OPEN, switchable, PlacementAttempt::podsThatFitWhenEmpty)
                .stream()
                .anyMatch(choice -> {
                    Map<PodSetKey, Integer> pods = new LinkedHashMap<>(named);
                    pods.putAll(switchable.podSetsFor(choice));
                    PlacementAttempt attempt =
                            placer.attempt(queue, GangRequest.of(minimum, pods, framework.taskOrder(gang)));
                    return fitErrors.of(attempt) == null
                            && queue.capped(attempt.minResources()).equals(attempt.minResources());
                });
    }

    /** Why a task has no kind although some meet its request, or null. A partial gang may always be completed. */
    public @Nullable WaitReason checkVendor(Gang gang) {
        OneVendorTasks tasks = gang.gpuTasks().oneVendor();
        if (tasks == null || gang.isPartial()) {
            return null;
        }
        return tasks.rule().possible().keySet().stream()
                .filter(role -> gang.gpuTasks().byRole().containsKey(role)
                        && gang.gpuTasks().choice().kinds(role).isEmpty())
                .findFirst()
                .map(role -> new WaitReason(
                        WaitReason.Code.NO_GPU_KIND,
                        tasks.rule().suitableVendors().isEmpty()
                                ? tasks.rule().explainNoVendor()
                                : "task " + WireValues.quote(role)
                                        + " can have no GPU: no kind of the vendor that the job has begun on meets its request; "
                                        + GpuVendorRule.HOW_TO_ALLOW_A_MIX))
                .orElse(null);
    }

    /** Null unless the rule takes a choice away from some of the pods that the gang asks for. */
    public SchedulingSignature.@Nullable Part keyOf(Gang gang, GangRequest request) {
        Set<String> open = open(gang, role -> GpuKindChoiceReconciler.isCommitted(gang, role));
        if (open == null) {
            return null;
        }
        GpuVendorRule rule = requireNonNull(gang.gpuTasks().oneVendor()).rule();
        boolean mixesKinds = requireNonNull(gang.facts()).spec().mixesGpuKinds();
        Set<String> roles = request.podSets().stream()
                .map(podSet -> podSet.key().role())
                .filter(role -> mixesKinds || !GpuKindChoiceReconciler.isCommitted(gang, role))
                .filter(role -> {
                    Set<String> possible = rule.possible().getOrDefault(role, Set.of());
                    return possible.size() > 1 || !open.containsAll(possible);
                })
                .collect(Collectors.toSet());
        return roles.isEmpty() ? null : new Limit(open, roles);
    }

    /** Whether the vendors that are open to the gang can change with the nodes and queues. */
    public static boolean dependsOnLayout(Gang gang) {
        OneVendorTasks tasks = gang.gpuTasks().oneVendor();
        return tasks != null && tasks.hasLaterTasks();
    }
}
