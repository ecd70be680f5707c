package io.merapi.scheduler.usage;

import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.plan.UsageWrite;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What each queue and user has used, and uses now. It is brought up to date as a cycle begins, so its answers are the
 * same throughout the cycle, also within a trial.
 */
public final class UsageHistory {
    /** Summing the queues again now and then drops those whose use has decayed to nothing, such as deleted ones. */
    private static final Duration SUM_PERIOD = Duration.ofDays(1);

    private final UsageRecordFormat format;
    private final Supplier<Instant> cycleTime;
    private final UsageCounters counters = new UsageCounters();
    private final List<UsageShard> shards = IntStream.range(0, UsageRecordName.SHARDS)
            .mapToObj(number -> new UsageShard(number, counters::add))
            .toList();

    /** The sums over each queue's users, so that reading a queue does not cost a pass over those. */
    private final UsageTable queues = new UsageTable(HalfLife.DEFAULT);

    private final RunningUse runningInQueues = new RunningUse(queues::add);

    private Instant summedAt = Instant.EPOCH;
    private long version;
    private boolean recordsServed = true;

    public UsageHistory(ResourceIndex resources, Supplier<Instant> cycleTime) {
        this.format = new UsageRecordFormat(resources);
        this.cycleTime = cycleTime;
    }

    /** The use of the queue alone, without its descendants. */
    public DecayedUse ofQueue(String queue) {
        UsageKey key = UsageKey.othersIn(queue);
        return new DecayedUse(queues.get(key), runningInQueues.get(key), queues.halfLife());
    }

    public DecayedUse ofUser(String queue, String user) {
        var key = new UsageKey(queue, user);
        UsageShard shard = shards.get(key.shard());
        return new DecayedUse(shard.decayed().get(key), shard.running().get(key), queues.halfLife());
    }

    /** The users who have used the queue. It costs a pass over the users of all queues. */
    public Set<String> usersOf(String queue) {
        Set<String> users = new TreeSet<>();
        shards.stream()
                .flatMap(shard -> Stream.concat(shard.decayed().keys().stream(), shard.running().keys().stream()))
                .filter(key -> key.queue().equals(queue) && !key.isOthers())
                .forEach(key -> users.add(key.user()));
        return users;
    }

    /** Rises whenever a {@link DecayedUse} that was read earlier may have become wrong. */
    public long version() {
        return version;
    }

    /** How many of the units that a {@link DecayedUse} counts make one core, GPU, GiB or device. */
    public double unit(int resource) {
        return format.unit(resource);
    }

    public Duration halfLife() {
        return queues.halfLife().duration();
    }

    /** The figures keep their values, and decay with this half-life from now on. */
    public void setHalfLife(Duration duration) {
        var next = new HalfLife(duration);
        if (!next.equals(queues.halfLife())) {
            Instant now = cycleTime.get();
            countUntil(now);
            shards.forEach(shard -> shard.decayed().setHalfLife(next, now));
            queues.setHalfLife(next, now);
            version++;
        }
    }

    /** From now on the key uses this much more, or with the sign -1 this much less. */
    public void changeRate(UsageKey key, UseRate rate, int sign) {
        Instant now = cycleTime.get();
        UsageShard shard = shards.get(key.shard());
        shard.running().change(key, rate, sign, now);
        shard.changed(now);
        runningInQueues.change(UsageKey.othersIn(key.queue()), rate, sign, now);
        version++;
    }

    /** What a pod used before this scheduler began to lead. */
    public record PastUse(UsageKey key, UseRate rate, Instant from, Instant to) {}

    /** Adds the part of each span that the records, which must have been read, do not have yet. */
    public void fillIn(Collection<PastUse> spans) {
        Instant now = cycleTime.get();
        spans.forEach(span -> shards.get(span.key().shard()).add(span.key(), span.rate(), span.from(), span.to(), now));
        shards.forEach(shard -> shard.filledIn(now));
        sumQueues(now);
    }

    /** Takes in what the watch has shown. A record with a name that the scheduler never gives is ignored. */
    public void observe(Collection<String> deleted, Collection<UsageRecordFacts> updated) {
        Instant now = cycleTime.get();
        boolean otherFigures = false;
        for (String each : deleted) {
            UsageRecordName name = UsageRecordName.parse(each).orElse(null);
            if (name != null) {
                UsageShard shard = shards.get(name.shard());
                shard.running().countUntil(now);
                shard.record(name.day()).deleted();
                otherFigures |= name.day() == null;
            }
        }
        for (UsageRecordFacts facts : updated) {
            UsageRecordName name = UsageRecordName.parse(facts.ref().name()).orElse(null);
            if (name != null) {
                UsageShard shard = shards.get(name.shard());
                UsageRecordState state = shard.record(name.day());
                boolean foreign = !state.isOwnWrite(facts);
                if (foreign) {
                    shard.running().countUntil(now);
                    otherFigures |= name.day() == null;
                }
                state.observe(facts, format, now);
                if (foreign && state.hasUnstoredUse()) {
                    shard.changed(now);
                }
            }
        }
        shards.forEach(shard -> shard.reviewTimers(now));
        if (otherFigures) {
            sumQueues(now);
        }
    }

    /** Whether the API server has the kind UsageRecord. Without it, the history lasts as long as the process. */
    public void setRecordsServed(boolean served) {
        recordsServed = served;
        shards.forEach(shard -> shard.reviewTimers(cycleTime.get()));
    }

    /** When {@link #takeDueWrites} next has work. Null while nothing runs and all is written. */
    public @Nullable Instant nextWriteAt() {
        Instant next = null;
        for (UsageShard shard : shards) {
            next = UsageShard.earlier(next, shard.dueAt());
        }
        return next;
    }

    /** The writes of one shard that is due. The others stay due, so that a cycle never waits for more than one. */
    public List<UsageWrite> takeDueWrites(Instant now) {
        for (UsageShard shard : shards) {
            Instant dueAt = shard.dueAt();
            if (dueAt != null && !dueAt.isAfter(now)) {
                return takeWrites(shard, now);
            }
        }
        return List.of();
    }

    private List<UsageWrite> takeWrites(UsageShard shard, Instant now) {
        if (summedAt.plus(SUM_PERIOD).isBefore(now)) {
            sumQueues(now);
        }
        if (!recordsServed) {
            shard.shrink(format, now);
            return List.of();
        }
        List<UsageWrite> writes = new ArrayList<>(shard.save(format, now));
        // Old records are deleted only along with other writes, so that an idle cluster gets none.
        if (!writes.isEmpty()) {
            shards.stream().flatMap(each -> each.expired(now)).forEach(writes::add);
        }
        return writes;
    }

    public List<UsageCounters.Counter> counters(Predicate<String> queueExists, Instant now) {
        shards.forEach(shard -> shard.running().countUntil(now));
        return counters.read(format, queueExists, now);
    }

    private void countUntil(Instant now) {
        shards.forEach(shard -> shard.running().countUntil(now));
        runningInQueues.countUntil(now);
    }

    private void sumQueues(Instant now) {
        countUntil(now);
        summedAt = now;
        queues.keys().clear();
        shards.forEach(shard -> shard.decayed()
                .at(now)
                .forEach((key, amounts) -> queues.add(UsageKey.othersIn(key.queue()), amounts, now)));
        version++;
    }
}
