package io.merapi.client.write;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds the waiting writes, and picks the next one to send: by the priority of its {@link Lane}, and round-robin among
 * the owners in a lane. It is not thread-safe.
 */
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

    /** Drops the waiting write with this key, and returns whether there was one. */
    public boolean cancel(String key) {
        Write write = waiting.remove(key);
        if (write == null) {
            return false;
        }
        count(waitingByLane, write.lane(), -1);
        readyByOwner(write.lane()).computeIfPresent(write.owner(), (_, writes) -> {
            writes.remove(key);
            return writes.isEmpty() ? null : writes;
        });
        return true;
    }

    /**
     * Returns the write to send now, or null if none may be sent. The write counts as in flight until {@link #done}.
     *
     * @param inBurst whether to defer the lanes that yield to bursts
     */
    public @Nullable Write next(boolean inBurst) {
        if (inFlight.size() >= maxInFlight) {
            return null;
        }
        Write write = null;
        // Each status lane may always have one request in flight, so that an endless run of decisions cannot starve it.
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

    /**
     * Events are deferred only while fewer than 10,000 wait, so that deferring them never causes any to be dropped.
     */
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

    /**
     * The limits of the other lanes add up to less than {@code maxInFlight}, so a decision always finds a free slot.
     */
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
            // One owner gets at most three quarters of the slots, because all of its requests may hang, as in a slow
            // webhook.
            if (inFlightByOwner.getOrDefault(owner.getKey(), 0) < maxInFlight - maxInFlight / 4) {
                SequencedMap<String, Write> writes = owner.getValue();
                Write write = writes.firstEntry().getValue();
                owners.putLast(write.owner(), writes);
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
