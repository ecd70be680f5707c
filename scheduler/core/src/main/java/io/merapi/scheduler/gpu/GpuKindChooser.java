package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.SwitchableGpuPods;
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
    private final GpuPodReplacer replacer;
    private final Framework framework;
    private final Placer placer;
    private final GpuKindSearch search;
    private final SchedulabilityCheck schedulability;

    public GpuKindChooser(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulabilityCheck schedulability,
            GpuKindChoiceReconciler choices,
            GpuPodReplacer replacer) {
        this.replacer = replacer;
        this.choices = choices;
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.search = new GpuKindSearch(cache.resources(), placer);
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
        if (starts && !(bucket.awaitsEnqueue() && bucket.first().expectedPods().isVcjob())) {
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
        GpuSwitchBackoff.of(gang).switched(gang, cycle.now());
        if (!gang.expectedPods().isVcjob()) {
            replacer.replace(gang, bucket.switchableGpus(), option.pods(), cycle);
            return;
        }
        option.pods().forEach((role, byKind) -> {
            if (!byKind.equals(
                    requireNonNull(bucket.switchableGpus().byRole().get(role)).pods())) {
                choices.choose(gang, role, byKind);
            }
        });
        if (!bucket.switchableGpus().vendorByKind().isEmpty()) {
            choices.followVendorOf(gang, option.pods().values().stream().flatMap(byKind -> byKind.keySet().stream()));
        }
    }

    /**
     * Adds to the present choice's wait reason that the other kinds were tried, and that the job keeps to one vendor. It drops the scarce resource, so that
     * any freed capacity requeues the bucket.
     */
    public WaitReason explain(PendingBucket bucket, WaitReason cause) {
        WaitReason withOthers = explainOtherKinds(bucket, cause);
        FixedGpuKinds fixed = bucket.signature().part(FixedGpuKinds.class);
        return fixed == null
                ? withOthers
                : fixed.explain(
                        bucket.signature().request().podSets().stream()
                                .map(GangRequest.PodSet::key)
                                .toList(),
                        withOthers);
    }

    private static WaitReason explainOtherKinds(PendingBucket bucket, WaitReason cause) {
        SwitchableGpuPods switchable = bucket.switchableGpus();
        GpuVendorLimits.Limit limit = bucket.signature().part(GpuVendorLimits.Limit.class);
        if ((switchable.isNone() && limit == null)
                || !(cause.code().isForCapacity() || cause.code().isUnresolvable())) {
            return cause;
        }
        String others = (switchable.isNone()
                        ? ""
                        : "; no other choice among its kinds of GPU (" + String.join(", ", switchable.kinds()) + ") "
                                + (cause.code().isUnresolvable() ? "could ever start" : "can start now"))
                + (limit == null ? "" : "; " + limit.describe());
        Map<PodSetKey, WaitReason> byPodSet = new LinkedHashMap<>();
        cause.byPodSet()
                .forEach((podSetKey, own) -> byPodSet.put(
                        podSetKey,
                        switchable.byRole().containsKey(podSetKey.role())
                                        || (limit != null && limit.roles().contains(podSetKey.role()))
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
        return search.combinations(
                bucket.signature().queue(), bucket.signature().request().access(), bucket.switchableGpus(), capacity);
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
        pending.putAll(bucket.switchableGpus().podSetsFor(pods));
        return new Option(
                pods, bucket.withRequest(GangRequest.of(bucket.first(), request.minimum(), pending, framework)));
    }
}
