package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.UseMeasure;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.status.PastUseReport.Entry;
import io.merapi.scheduler.usage.DecayedUse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Works out a {@link PastUseReport}. It looks at every queue and user, so no scheduling cycle uses it. */
public final class PastUseReporter {
    private static final double SECONDS_PER_HOUR = (double) Duration.ofHours(1).toSeconds();

    /** A queue, or a user in one, that waits for a resource. */
    private record Waiting(QueueInfo queue, String user, UseMeasure measure) {}

    private final ClusterCache cache;
    private final PastUseSettings settings;
    private final QueueStandings standings;
    private final Map<QueueInfo, Set<Waiting>> waitingByQueue;

    public PastUseReporter(ClusterCache cache, PastUseSettings settings, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.settings = settings;
        this.standings = new QueueStandings(cache, settings);
        this.waitingByQueue = schedulingQueue.all().stream()
                .filter(PendingBucket::waitsForCapacity)
                .flatMap(bucket -> Stream.concat(
                        Stream.of(new Waiting(bucket.signature().queue(), "", queueMeasure(bucket))),
                        bucket.gangs().stream()
                                .map(key -> new Waiting(
                                        bucket.signature().queue(),
                                        key.gang().user(),
                                        userMeasure(bucket.signature().queue(), bucket.requested())))))
                .collect(Collectors.groupingBy(Waiting::queue, Collectors.toSet()));
    }

    /** For all queues and users. */
    public PastUseReport all() {
        ResourceVector everything = cache.nodes().allocatable();
        Set<UseMeasure> measures = new LinkedHashSet<>();
        Stream.of(everything, ResourceVector.NONE)
                .forEach(requested -> measures.add(
                        standings.measureFor(requested, cache.nodes().pools())));
        return new PastUseReport(
                settings.halfLife(),
                measures.stream().flatMap(measure -> queuesBy(measure).stream()).toList(),
                targets()
                        .flatMap(queue -> Stream.of(everything, ResourceVector.NONE)
                                .map(requested -> userMeasure(queue, requested))
                                .distinct()
                                .flatMap(measure -> usersOf(queue, measure).stream()))
                        .toList());
    }

    /** For the queue and the user of a gang that waits in the bucket, in the resource that it waits for. */
    public PastUseReport of(Gang gang, PendingBucket bucket) {
        QueueInfo queue = bucket.signature().queue();
        return new PastUseReport(
                settings.halfLife(),
                queuesBy(queueMeasure(bucket)).stream()
                        .filter(entry -> entry.queue().equals(queue.name()))
                        .toList(),
                usersOf(queue, userMeasure(queue, bucket.requested())).stream()
                        .filter(entry ->
                                settings.appliesTo(queue.name()) && entry.user().equals(gang.user()))
                        .toList());
    }

    private Stream<QueueInfo> targets() {
        return cache.queues().all().stream().filter(queue -> settings.appliesTo(queue.name()));
    }

    private UseMeasure queueMeasure(PendingBucket bucket) {
        return standings.measureFor(bucket.requested(), bucket.pools());
    }

    private UseMeasure userMeasure(QueueInfo queue, ResourceVector requested) {
        return UseMeasure.of(
                cache,
                settings.resourceForUsersOf(queue.name()).orElse(null),
                requested,
                cache.nodes().pools());
    }

    private List<Entry> queuesBy(UseMeasure measure) {
        List<QueueInfo> queues = targets()
                .filter(queue -> isActive(queue, "", measure) || hours(queue, "", measure) > 0)
                .toList();
        Map<QueueInfo, Double> due = standings.partsByWeight(queues);
        double total =
                queues.stream().mapToDouble(queue -> hours(queue, "", measure)).sum();
        return queues.stream()
                .map(queue -> entry(
                        queue,
                        "",
                        measure,
                        1
                                + (int) queues.stream()
                                        .filter(each -> goesBefore(each, queue, measure))
                                        .count(),
                        queues.size(),
                        total,
                        due.getOrDefault(queue, 0.0)))
                .sorted(Comparator.comparingInt(Entry::place))
                .toList();
    }

    private boolean goesBefore(QueueInfo first, QueueInfo second, UseMeasure measure) {
        return standings.areComparable(first, second)
                ? standings.of(second, first, measure).exceeds(standings.of(first, second, measure), 1)
                : first.spec().priority() > second.spec().priority();
    }

    private List<Entry> usersOf(QueueInfo queue, UseMeasure measure) {
        Set<String> names = new TreeSet<>();
        if (hours(queue, "", measure) > 0 || isActive(queue, "", measure)) {
            names.addAll(cache.usage().usersOf(queue.name()));
        }
        waitingByQueue.getOrDefault(queue, Set.of()).forEach(waiting -> names.add(waiting.user()));
        List<String> users = names.stream()
                .filter(user -> !user.isEmpty() && (isActive(queue, user, measure) || hours(queue, user, measure) > 0))
                .sorted(Comparator.comparingDouble(user -> hours(queue, user, measure)))
                .toList();
        double total = hours(queue, "", measure);
        List<Entry> entries = new ArrayList<>();
        for (String user : users) {
            boolean tied = !entries.isEmpty() && entries.getLast().hours() >= hours(queue, user, measure);
            int place = tied ? entries.getLast().place() : entries.size() + 1;
            entries.add(entry(queue, user, measure, place, users.size(), total, 1.0 / users.size()));
        }
        return entries;
    }

    private Entry entry(
            QueueInfo queue, String user, UseMeasure measure, int place, int among, double total, double due) {
        double hours = hours(queue, user, measure);
        return new Entry(
                queue.name(),
                user,
                cache.resources().name(measure.resource()),
                place,
                among,
                hours,
                total > 0 ? hours / total : 0,
                due,
                isActive(queue, user, measure));
    }

    private boolean isActive(QueueInfo queue, String user, UseMeasure measure) {
        return useOf(queue, user).rate(measure.recorded()) > 0
                || waitingByQueue.getOrDefault(queue, Set.of()).contains(new Waiting(queue, user, measure));
    }

    private double hours(QueueInfo queue, String user, UseMeasure measure) {
        return useOf(queue, user).at(measure.recorded(), cache.now())
                / cache.usage().unit(measure.recorded())
                / SECONDS_PER_HOUR;
    }

    private DecayedUse useOf(QueueInfo queue, String user) {
        return user.isEmpty()
                ? cache.usage().ofQueue(queue.name())
                : cache.usage().ofUser(queue.name(), user);
    }
}
