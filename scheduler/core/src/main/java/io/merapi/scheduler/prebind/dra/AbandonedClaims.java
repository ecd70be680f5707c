package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives back the devices that an earlier scheduler allocated for a pod which it never bound. Otherwise two gangs could
 * each keep a part of what they need for ever, and no queue would be charged for it.
 */
final class AbandonedClaims {
    /** Long enough for a bind that the earlier scheduler sent to arrive. */
    private static final Duration GRACE = Duration.ofMinutes(1);

    private final ResourceClaimCache claimCache;
    private final Set<ClaimName> changed = new LinkedHashSet<>();
    private final Map<ClaimName, Instant> releaseAt = new LinkedHashMap<>();

    AbandonedClaims(ResourceClaimCache claimCache) {
        this.claimCache = claimCache;
    }

    void observe(ResourceClaimFacts claim) {
        changed.add(ClaimName.of(claim.ref()));
    }

    /** Returns when to call it again, or null. {@code isUnplacedPod} is given a pod's UID. */
    @Nullable
    Instant release(Predicate<String> isUnplacedPod, Instant now) {
        changed.forEach(name -> releaseAt.putIfAbsent(name, now.plus(GRACE)));
        changed.clear();
        for (ClaimName name : List.copyOf(releaseAt.keySet())) {
            ResourceClaimState claim = claimCache.find(name);
            List<String> pods = claim == null ? List.of() : claim.consumersFromBefore(isUnplacedPod);
            if (claim == null || pods.isEmpty()) {
                releaseAt.remove(name);
            } else if (!requireNonNull(releaseAt.get(name)).isAfter(now)) {
                pods.stream().filter(pod -> !claim.isAssumedFor(pod)).forEach(claim::unreserve);
                releaseAt.put(name, now.plus(GRACE));
            }
        }
        return releaseAt.values().stream().min(Comparator.naturalOrder()).orElse(null);
    }
}
