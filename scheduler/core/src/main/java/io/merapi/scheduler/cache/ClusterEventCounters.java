package io.merapi.scheduler.cache;

import java.util.Set;

/**
 * Counts each kind of {@link ClusterEvent}. Recording one costs an increment, however many features subscribe to it.
 */
@SuppressWarnings(
        "EnumOrdinal") // Events are recorded for every trial assignment, where an EnumMap would box each count.
public final class ClusterEventCounters {
    private final long[] counts = new long[ClusterEvent.values().length];

    public void record(ClusterEvent event) {
        counts[event.ordinal()]++;
    }

    public void recordIf(boolean happened, ClusterEvent event) {
        if (happened) {
            record(event);
        }
    }

    /** How often the event has occurred. A result that was computed at the same count is still valid. */
    public long count(ClusterEvent event) {
        return counts[event.ordinal()];
    }

    /** The events that occurred before this call count as new to the subscription. */
    public Subscription subscribe(Set<ClusterEvent> events) {
        return new Subscription(events);
    }

    /** Tells one reader whether any of some events has occurred since it last handled them. */
    public final class Subscription {
        private final int[] positions;
        private long handled;

        private Subscription(Set<ClusterEvent> events) {
            this.positions = events.stream().mapToInt(ClusterEvent::ordinal).toArray();
        }

        public boolean hasNew() {
            return handled != total();
        }

        public void markHandled() {
            handled = total();
        }

        /** Says whether there are new events, and marks them as handled. */
        public boolean take() {
            long before = handled;
            markHandled();
            return handled != before;
        }

        /** Makes {@link #hasNew} true, for a reader that has left work undone. */
        public void markUnhandled() {
            handled = -1;
        }

        private long total() {
            long total = 0;
            for (int position : positions) {
                total += counts[position];
            }
            return total;
        }
    }
}
