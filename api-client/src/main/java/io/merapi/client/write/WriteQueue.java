package io.merapi.client.write;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Decides which write goes next. It has no I/O, clock or lock. */
public final class WriteQueue {
    static final int MAX_WAITING_EVENTS = 20_000;

    private static final List<Lane> STATUS_LANES = List.of(Lane.STATUS, Lane.PROGRESS);

    private final int maxInFlight;
    private final Map<Lane, SequencedMap<String, SequencedMap<String, Write>>> readyByOwner = new EnumMap<>(Lane.class);
    private final Map<String, Write> waiting = new HashMap<>();
    private final Map<String, Write> inFlight = new HashMap<>();
    private final Map<String, Integer> inFlightByOwner = new HashMap<>();
    private final Map<Lane, Integer> inFlightByLane = new EnumMap<>(Lane.class);
    private final Map<Lane, Integer> waitingByLane = new EnumMap<>(Lane.class);

    /** @param maxInFlight the most writes in flight at once */
    public WriteQueue(int maxInFlight) {
        this.maxInFlight = maxInFlight;
    }

    public void add(Write write) {
        Write replaced = waiting.get(write.key());
        if (replaced != null
                && (replaced.lane() != write.lane() || !replaced.owner().equals(write.owner()))) {
            cancel(write.key());
        } else if (replaced == null && write.lane() == Lane.EVENTS && waiting(Lane.EVENTS) >= MAX_WAITING_EVENTS) {
            return;
        }
        if (waiting.put(write.key(), write) == null) {
            count(waitingByLane, write.lane(), 1);
        }
        if (!inFlight.containsKey(write.key())) {
            markReady(write);
        }
    }

    /** Drops the waiting write of this key, and says whether there was one. */
    public boolean cancel(String key) {
        Write write = waiting.remove(key);
        if (write == null) {
            return false;
        }
        count(waitingByLane, write.lane(), -1);
        readyByOwner(write.lane()).computeIfPresent(write.owner(), (_, line) -> {
            line.remove(key);
            return line.isEmpty() ? null : line;
        });
        return true;
    }

    /**
     * The write to send now, if any may go. It is in flight until {@link #done}.
     *
     * @param inBurst whether the lanes that can wait should
     */
    public @Nullable Write next(boolean inBurst) {
        if (inFlight.size() >= maxInFlight) {
            return null;
        }
        Write write = null;
        // Status keeps a slot, so that an endless run of decisions cannot hide what is happening.
        for (Lane lane : STATUS_LANES) {
            if (write == null
                    && inFlightByLane.containsKey(Lane.DECISIONS)
                    && !inFlightByLane.containsKey(lane)
                    && !isDeferred(lane, inBurst)) {
                write = take(lane);
            }
        }
        for (Iterator<Lane> lanes = readyByOwner.keySet().iterator(); write == null && lanes.hasNext(); ) {
            Lane lane = lanes.next();
            if (isDeferred(lane, inBurst)) {
                continue;
            }
            if (inFlightByLane.getOrDefault(lane, 0) < limit(lane)) {
                write = take(lane);
            }
            if (!readyByOwner(lane).isEmpty()) {
                break;
            }
        }
        return write;
    }

    /** Holding must not be why events are shed. */
    private boolean isDeferred(Lane lane, boolean inBurst) {
        return inBurst && lane.yieldsToBursts() && (lane != Lane.EVENTS || waiting(lane) < MAX_WAITING_EVENTS / 2);
    }

    public void done(Write write) {
        inFlight.remove(write.key());
        count(inFlightByLane, write.lane(), -1);
        count(inFlightByOwner, write.owner(), -1);
        Write successor = waiting.get(write.key());
        if (successor != null) {
            markReady(successor);
        }
    }

    public int waiting(Lane lane) {
        return waitingByLane.getOrDefault(lane, 0);
    }

    boolean anyWaiting() {
        return !waiting.isEmpty();
    }

    boolean anyInFlight() {
        return !inFlight.isEmpty();
    }

    /** Whether a write of this lane is waiting or in flight. */
    public boolean busy(Lane lane) {
        return waitingByLane.containsKey(lane) || inFlightByLane.containsKey(lane);
    }

    /** The reporting lanes together leave part of the window free, so a decision never waits for a report. */
    private int limit(Lane lane) {
        return switch (lane) {
            case DECISIONS -> maxInFlight;
            case STATUS, POD_CONDITIONS -> Math.max(1, maxInFlight / 3);
            case PROGRESS, EVENTS -> Math.max(1, maxInFlight / 8);
        };
    }

    private @Nullable Write take(Lane lane) {
        SequencedMap<String, SequencedMap<String, Write>> owners = readyByOwner(lane);
        for (var owner : owners.entrySet()) {
            // No owner gets the whole window: its requests may all hang.
            if (inFlightByOwner.getOrDefault(owner.getKey(), 0) < maxInFlight - maxInFlight / 4) {
                SequencedMap<String, Write> line = owner.getValue();
                Write write = line.firstEntry().getValue();
                owners.putLast(write.owner(), line);
                cancel(write.key());
                inFlight.put(write.key(), write);
                count(inFlightByLane, lane, 1);
                count(inFlightByOwner, write.owner(), 1);
                return write;
            }
        }
        return null;
    }

    private void markReady(Write write) {
        readyByOwner(write.lane())
                .computeIfAbsent(write.owner(), _ -> new LinkedHashMap<>())
                .put(write.key(), write);
    }

    private SequencedMap<String, SequencedMap<String, Write>> readyByOwner(Lane lane) {
        return readyByOwner.computeIfAbsent(lane, _ -> new LinkedHashMap<>());
    }

    private static <K> void count(Map<K, Integer> counts, K key, int change) {
        counts.merge(key, change, (a, b) -> a + b == 0 ? null : a + b);
    }
}
