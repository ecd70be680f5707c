package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Chooses the kinds of GPU for the pods that leave that open, when their gang's turn comes. */
public final class GpuKindChooser {
    private static final int MAX_ALTERNATIVES = 12;

    /** A choice, as the number of pods for each task and kind, and the bucket as it would be with that choice. */
    public record Option(Map<String, Map<String, Integer>> pods, PendingBucket bucket) {}

    /** The other choices that a bucket's gangs could ever be placed with, as of one layout of the cluster. */
    private static final class Alternatives implements FeatureStates.State {
        List<Option> options = List.of();
        long layoutVersion = -1;
    }

    private final ClusterCache cache;
    private final GpuKindChoiceReconciler choices;
    private final Framework framework;
    private final Placer placer;
    private final SchedulabilityCheck schedulability;

    public GpuKindChooser(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulabilityCheck schedulability,
            GpuKindChoiceReconciler choices) {
        this.choices = choices;
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.schedulability = schedulability;
    }

    /**
     * The best choice that can start now. If none can and the present one never could, the best that could start some
     * day. Null if the present choice is to stay. Pods that may already exist are not replaced merely to get a smaller
     * device.
     */
    public @Nullable Option betterChoice(PendingBucket bucket, PlacementAttempt own) {
        if (bucket.switchableGpus().isNone() || !schedulability.passesQueueLimits(bucket)) {
            return null;
        }
        boolean starts = starts(bucket, own);
        if (starts && !bucket.awaitsEnqueue()) {
            return null;
        }
        for (var pods : combinations(bucket, PlacementAttempt::podsThatFit)) {
            if (isCurrent(bucket, pods)) {
                if (starts) {
                    return null;
                }
            } else {
                Option option = option(bucket, pods);
                if (starts(option.bucket(), attempt(option.bucket()))) {
                    return option;
                }
            }
        }
        return starts || !schedulability.isUnresolvable(bucket, own)
                ? null
                : alternatives(bucket).stream().findFirst().orElse(null);
    }

    /** The other choices that would fit if other pods ended or were evicted. */
    public List<Option> alternatives(PendingBucket bucket) {
        if (bucket.switchableGpus().isNone()) {
            return List.of();
        }
        Alternatives known = bucket.featureStates().get(Alternatives.class, Alternatives::new);
        if (known.layoutVersion != cache.layoutVersion()) {
            known.layoutVersion = cache.layoutVersion();
            known.options = combinations(bucket, PlacementAttempt::podsThatFitWhenEmpty).stream()
                    .filter(pods -> !isCurrent(bucket, pods))
                    .map(pods -> option(bucket, pods))
                    .filter(option -> !schedulability.isUnresolvable(option.bucket(), attempt(option.bucket())))
                    .limit(MAX_ALTERNATIVES)
                    .toList();
        }
        return known.options;
    }

    public void adopt(PendingBucket bucket, Option option, CurrentCycle cycle) {
        Gang gang = bucket.first();
        option.pods().forEach((role, byKind) -> {
            if (!byKind.equals(
                    requireNonNull(bucket.switchableGpus().byRole().get(role)).pods())) {
                choices.choose(gang, role, byKind);
            }
        });
        GpuSwitchBackoff.of(gang).switched(cycle.now());
    }

    /**
     * Adds to the present choice's wait reason that the other kinds were tried. It drops the scarce resource, so that
     * any freed capacity requeues the bucket.
     */
    public WaitReason explain(PendingBucket bucket, WaitReason cause) {
        if (bucket.switchableGpus().isNone()
                || !(cause.code().isForCapacity() || cause.code().isUnresolvable())) {
            return cause;
        }
        String others = "; no other choice among its kinds of GPU ("
                + String.join(", ", bucket.switchableGpus().kinds()) + ") "
                + (cause.code().isUnresolvable() ? "could ever start" : "can start now");
        Map<PodSetKey, WaitReason> byPodSet = new LinkedHashMap<>();
        cause.byPodSet()
                .forEach((podSetKey, own) -> byPodSet.put(
                        podSetKey,
                        bucket.switchableGpus().byRole().containsKey(podSetKey.role())
                                ? new WaitReason(own.code(), own.message() + others)
                                : own));
        return new WaitReason(cause.code(), cause.message() + others, null, byPodSet, "");
    }

    private boolean starts(PendingBucket bucket, PlacementAttempt attempt) {
        return schedulability.mayStart(bucket, attempt) && attempt.fits(bucket.first());
    }

    private PlacementAttempt attempt(PendingBucket bucket) {
        return bucket.attempt(placer, cache.nodes());
    }

    private List<Map<String, Map<String, Integer>>> combinations(
            PendingBucket bucket, ToIntFunction<PlacementAttempt> capacity) {
        // Several tasks may want the same kind, so the count of pods that fit must go on beyond this task's own.
        ToIntFunction<String> gpusPerPod =
                role -> requireNonNull(bucket.first().gpuTasks().byRole().get(role))
                        .request()
                        .count();
        int enough = Math.clamp(
                bucket.switchableGpus().byRole().entrySet().stream()
                        .mapToLong(task -> (long) task.getValue().size() * gpusPerPod.applyAsInt(task.getKey()))
                        .sum(),
                1,
                Integer.MAX_VALUE);
        return GpuKindCombinations.of(
                bucket.switchableGpus(),
                podSetKey -> capacity.applyAsInt(placer.attempt(
                        bucket.signature().queue(),
                        new GangRequest(GangMinimum.ONE, List.of(new GangRequest.PodSet(podSetKey, enough))))),
                gpusPerPod);
    }

    private static boolean isCurrent(PendingBucket bucket, Map<String, Map<String, Integer>> pods) {
        return bucket.switchableGpus().byRole().entrySet().stream()
                .allMatch(task -> task.getValue().pods().equals(pods.get(task.getKey())));
    }

    private Option option(PendingBucket bucket, Map<String, Map<String, Integer>> pods) {
        GangRequest request = bucket.signature().request();
        Map<PodSetKey, Integer> pending = new LinkedHashMap<>();
        request.podSets().stream()
                .filter(podSet -> !pods.containsKey(podSet.key().role()))
                .forEach(podSet -> pending.put(podSet.key(), podSet.count()));
        bucket.switchableGpus()
                .byRole()
                .forEach((role, task) -> task.options().forEach(podSetKey -> {
                    int count = requireNonNull(pods.get(role))
                            .getOrDefault(podSetKey.taskKey().gpuKind(), 0);
                    if (count > 0) {
                        pending.put(podSetKey, count);
                    }
                }));
        return new Option(
                pods, bucket.withRequest(GangRequest.of(bucket.first(), request.minimum(), pending, framework)));
    }
}
