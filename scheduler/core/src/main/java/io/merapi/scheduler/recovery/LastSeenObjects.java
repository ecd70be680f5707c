package io.merapi.scheduler.recovery;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The latest facts of every object, from which the cache can be rebuilt. Pods and PodGroups are too many to keep twice,
 * so theirs are read from the failed cache. That is safe because the cache replaces an object's facts in one
 * assignment.
 */
final class LastSeenObjects {
    private final Map<ObjectIdentity, Change> others = new LinkedHashMap<>();

    void observe(Change change) {
        if (change instanceof PodFacts || change instanceof PodGroupFacts) {
            return;
        }
        // A node's images take much memory, affect only scores, and come again with its next status.
        ObjectUpdate update = ObjectUpdate.of(change instanceof NodeFacts node ? node.withoutImages() : change);
        if (update == null || update.key().isPodOrGang()) {
            return;
        }
        // The cache keeps its first instance of equal node facts. Keeping that same instance here saves memory.
        if (!(update.facts() instanceof NodeFacts node && node.equals(others.get(update.key())))) {
            update.applyTo(others);
        }
    }

    /**
     * Returns a copy of all facts. It may lack some changes of the failed cycle, which the caller must apply again.
     */
    Map<ObjectIdentity, Change> snapshot(ClusterCache cache) {
        var all = new LinkedHashMap<>(others);
        ObjectUpdate.applyAll(
                Stream.<Change>concat(
                                cache.gangs().all().stream().flatMap(gang -> Stream.ofNullable(gang.facts())),
                                cache.pods().all().stream()
                                        .map(PodInfo::facts)
                                        .sorted(Comparator.comparing(
                                                pod -> pod.ref().key())))
                        .toList(),
                all);
        return all;
    }
}
