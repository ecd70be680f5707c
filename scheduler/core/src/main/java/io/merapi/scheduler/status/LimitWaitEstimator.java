package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.placement.UserLimit;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Estimates when the limits on a gang's user, and its queues' limits on running jobs, will let it start. Jobs end at
 * their expected ends, and the gangs ahead of it take their turns first. Whether the nodes have room is not checked.
 */
final class LimitWaitEstimator {
    private static final int MAX_IN_LINE = 1_000;

    /** One limit as time passes. */
    private static final class Allowance {
        /** Whether the work of a user in a queue counts against it. */
        final BiPredicate<String, QueueInfo> covers;

        final ToLongFunction<ResourceVector> takenBy;
        long left;

        Allowance(BiPredicate<String, QueueInfo> covers, ToLongFunction<ResourceVector> takenBy, long left) {
            this.covers = covers;
            this.takenBy = takenBy;
            this.left = left;
        }
    }

    private record Part(Allowance of, long amount) {}

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final Gang gang;
    private final List<Allowance> allowances = new ArrayList<>();
    private final NavigableMap<Instant, List<Part>> endings = new TreeMap<>();

    LimitWaitEstimator(ClusterCache cache, SchedulingQueue schedulingQueue, Gang gang) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.gang = gang;
        for (UserLimit limit : UserLimit.on(gang, cache)) {
            allowances.add(new Allowance(
                    (user, queue) -> user.equals(limit.user()) && limit.covers(queue), limit::takenBy, limit.left()));
        }
        for (QueueInfo limited : requireNonNull(gang.queue()).pathToRoot()) {
            Integer jobs = limited.spec().options().maxRunningJobs();
            if (jobs != null && gang.used().isZero()) {
                allowances.add(new Allowance(
                        (_, queue) -> queue.pathToRoot().contains(limited), _ -> 1, jobs - limited.runningJobs()));
            }
        }
        allowances.forEach(this::addEndsOfRunningJobs);
    }

    /** Null if that depends on a job whose end is not known. {@code inLine} ends with the gang itself. */
    @Nullable
    Instant start(List<Gang> inLine) {
        List<Gang> waiting = new ArrayList<>(inLine);
        while (!endings.isEmpty() && waiting.size() <= MAX_IN_LINE) {
            var ending = requireNonNull(endings.pollFirstEntry());
            ending.getValue().forEach(part -> part.of().left += part.amount());
            for (Iterator<Gang> each = waiting.iterator(); each.hasNext(); ) {
                Gang next = each.next();
                if (tryStart(next, ending.getKey())) {
                    if (next.equals(gang)) {
                        return ending.getKey();
                    }
                    each.remove();
                }
            }
        }
        return null;
    }

    private void addEndsOfRunningJobs(Allowance allowance) {
        Map<Gang, ResourceVector> used = new HashMap<>();
        cache.nodes().all().flatMap(node -> node.assignments().stream()).forEach(assignment -> {
            Gang owner = assignment.gang();
            QueueInfo queue = assignment.queue();
            if (owner != null
                    && queue != null
                    && !owner.equals(gang)
                    && assignment.state() != Assignment.State.RESERVED
                    && allowance.covers.test(assignment.user(), queue)) {
                used.merge(owner, assignment.request(), ResourceVector::plus);
            }
        });
        used.forEach((owner, amount) ->
                addEnd(owner, cache.now(), List.of(new Part(allowance, allowance.takenBy.applyAsLong(amount)))));
    }

    private boolean tryStart(Gang next, Instant time) {
        ResourceVector asked = requireNonNull(schedulingQueue.bucketOf(next)).requested();
        List<Part> parts = allowances.stream()
                .filter(allowance -> allowance.covers.test(next.user(), requireNonNull(next.queue())))
                .map(allowance -> new Part(allowance, allowance.takenBy.applyAsLong(asked)))
                .toList();
        if (parts.stream().anyMatch(part -> part.amount() > Math.max(0, part.of().left))) {
            return false;
        }
        parts.forEach(part -> part.of().left -= part.amount());
        addEnd(next, time, parts);
        return true;
    }

    private void addEnd(Gang owner, Instant time, List<Part> parts) {
        Instant end = owner.runTime().nextEnd(time);
        if (end != null && end.isAfter(time)) {
            endings.computeIfAbsent(end, _ -> new ArrayList<>()).addAll(parts);
        }
    }
}
