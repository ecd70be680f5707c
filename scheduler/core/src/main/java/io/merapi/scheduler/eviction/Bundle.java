package io.merapi.scheduler.eviction;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Region;
import io.merapi.scheduler.model.Seat;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pods that are evicted together or not at all: one that its gang can spare, or the whole gang. */
final class Bundle {
    /** How much is lost, in kind. Any number of victims of a lower level is better than one of a higher. */
    record Level(boolean whole, Ground ground, int distance, int queuePriority, int priority, int podPriority)
            implements Comparable<Level> {
        private static final Comparator<Level> ORDER = Comparator.comparing(Level::whole)
                .thenComparing(Level::ground)
                .thenComparingInt(Level::distance)
                .thenComparingInt(Level::queuePriority)
                .thenComparingInt(Level::priority)
                .thenComparingInt(Level::podPriority);

        @Override
        public int compareTo(Level other) {
            return equals(other) ? 0 : ORDER.compare(this, other);
        }
    }

    static final Comparator<Bundle> CHEAPEST_FIRST = Comparator.<Bundle, Level>comparing(bundle -> bundle.level)
            .thenComparingInt(bundle -> bundle.pods.size())
            .thenComparingDouble(bundle -> bundle.work);

    final Candidate candidate;
    final Gang gang;
    final List<Member> pods;
    final Level level;

    /** The time that its pods have run, by their part of the cluster. */
    final double work;

    /** The setting that protects it, if one does. */
    final @Nullable String shield;

    Bundle(Candidate candidate, List<Member> pods, Level level, double work, @Nullable String shield) {
        this.candidate = candidate;
        this.gang = candidate.gang();
        this.pods = pods;
        this.level = level;
        this.work = work;
        this.shield = shield;
    }

    static Seat seat(Member pod) {
        return requireNonNull(pod.seat());
    }

    boolean touches(Region region) {
        return region.isEverywhere()
                || pods.stream().anyMatch(pod -> region.contains(seat(pod).node()));
    }
}
