package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What each user has in each queue now: bound pods and held assignments. Trials and simulated evictions count too. */
public final class UserCache {
    public record Summary(ResourceVector used, int gangs) {}

    private static final class Use {
        ResourceVector used = ResourceVector.NONE;
        long cpuWithoutGpus;
        int assignments;

        /** How many assignments each gang has. */
        final Map<Gang, Integer> gangs = new LinkedHashMap<>();
    }

    private final Map<String, Map<QueueInfo, Use>> byUser = new HashMap<>();
    private final Set<String> changedForOrder = new LinkedHashSet<>();
    private final Set<String> changedForLimits = new LinkedHashSet<>();

    /** What the user has in this queue alone. */
    public ResourceVector usedIn(QueueInfo queue, String user) {
        Use use = byUser.getOrDefault(user, Map.of()).get(queue);
        return use == null ? ResourceVector.NONE : use.used;
    }

    /** The millicores of the user's pods in this queue that have no GPU. */
    public long cpuWithoutGpus(QueueInfo queue, String user) {
        Use use = byUser.getOrDefault(user, Map.of()).get(queue);
        return use == null ? 0 : use.cpuWithoutGpus;
    }

    /** What the user has in all the queues that pass the test. */
    public ResourceVector used(String user, Predicate<QueueInfo> queues) {
        return uses(user, queues).map(use -> use.used).reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** The gangs in which the user has assignments in those queues. */
    public Stream<Gang> gangs(String user, Predicate<QueueInfo> queues) {
        return uses(user, queues).flatMap(use -> use.gangs.keySet().stream()).distinct();
    }

    /** How many such gangs there are. One that was moved between those queues while it ran counts in each. */
    public int gangCount(String user, Predicate<QueueInfo> queues) {
        return uses(user, queues).mapToInt(use -> use.gangs.size()).sum();
    }

    public boolean runsIn(Gang gang, Predicate<QueueInfo> queues) {
        return uses(gang.user(), queues).anyMatch(use -> use.gangs.containsKey(gang));
    }

    /** A value that is equal to an earlier one if the user has the same amounts and number of gangs in each queue. */
    public Map<QueueInfo, Summary> summary(String user) {
        Map<QueueInfo, Summary> summary = new HashMap<>();
        byUser.getOrDefault(user, Map.of())
                .forEach((queue, use) -> summary.put(queue, new Summary(use.used, use.gangs.size())));
        return summary;
    }

    /** The users who have anything in the queue. */
    public Stream<String> usersOf(QueueInfo queue) {
        return byUser.entrySet().stream()
                .filter(user -> user.getValue().containsKey(queue))
                .map(Map.Entry::getKey);
    }

    private Stream<Use> uses(String user, Predicate<QueueInfo> queues) {
        return byUser.getOrDefault(user, Map.of()).entrySet().stream()
                .filter(use -> queues.test(use.getKey()))
                .map(Map.Entry::getValue);
    }

    /** The users whose use may have changed. The order of users removes those that it has dealt with. */
    public Set<String> changedForOrder() {
        return changedForOrder;
    }

    /** The same for the limits per user. */
    public Set<String> changedForLimits() {
        return changedForLimits;
    }

    void charge(QueueInfo queue, Assignment assignment, int sign) {
        String user = assignment.user();
        Map<QueueInfo, Use> own = byUser.computeIfAbsent(user, _ -> new LinkedHashMap<>(2));
        Use use = own.computeIfAbsent(queue, _ -> new Use());
        use.used = use.used.plus(assignment.request(), sign);
        if (assignment.request().get(ResourceIndex.ANY_GPU) == 0) {
            use.cpuWithoutGpus += sign * assignment.request().get(ResourceIndex.CPU);
        }
        use.assignments += sign;
        if (assignment.gang != null) {
            use.gangs.merge(assignment.gang, sign, (a, b) -> a + b == 0 ? null : a + b);
        }
        if (use.assignments == 0) {
            own.remove(queue);
            byUser.remove(user, Map.of());
        }
        changedForOrder.add(user);
        changedForLimits.add(user);
    }
}
