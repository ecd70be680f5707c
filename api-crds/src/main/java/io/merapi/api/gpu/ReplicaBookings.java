package io.merapi.api.gpu;

import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The memory that is booked on a node's cards, if its device plugin offers each card as several replicas. The kubelet
 * picks the replica, and so the card, and does not say which. So any {@code sharedBy} of the node's pods may be on the
 * same card, and the {@code sharedBy} largest bookings together must fit on one. On a node with one card, those are all
 * the bookings. It is immutable.
 *
 * @param memory the bytes of one card, or 0 if that is not known, in which case every pod fits
 * @param booked how many replicas are booked with each amount of memory, the largest first
 */
public record ReplicaBookings(int sharedBy, long memory, NavigableMap<Long, Long> booked) {
    public static ReplicaBookings none(NodeGpuResource gpu) {
        return new ReplicaBookings(gpu.sharedBy(), gpu.memory(), new TreeMap<>(Comparator.reverseOrder()));
    }

    public long equalPart() {
        return memory / sharedBy;
    }

    /** The bytes that a pod needs for each of its replicas. A budget of 0 asks for an equal part. */
    public long bytesFor(long budget) {
        return budget == 0 || memory == 0 ? equalPart() : budget;
    }

    /** Adds replicas of so many bytes each, whether or not they fit. A negative number takes them off again. */
    public ReplicaBookings plus(long bytes, long replicas) {
        var next = new TreeMap<>(booked);
        next.merge(bytes, replicas, (a, b) -> a + b == 0 ? null : a + b);
        return new ReplicaBookings(sharedBy, memory, next);
    }

    /** How many pods fit that each take so many replicas, going by memory alone. */
    public int podsThatFit(long budget, long replicas) {
        long bytes = bytesFor(budget);
        if (fitsWith(bytes, sharedBy)) {
            // Further pods of this size cannot make the worst case any worse.
            return Integer.MAX_VALUE;
        }
        int fitting = 0;
        for (int tooMany = sharedBy; tooMany - fitting > 1; ) {
            int middle = (fitting + tooMany) >>> 1;
            if (fitsWith(bytes, middle)) {
                fitting = middle;
            } else {
                tooMany = middle;
            }
        }
        return (int) (fitting / replicas);
    }

    public boolean isOverbooked() {
        return !fitsWith(0, 0);
    }

    /** Whether the largest bookings would fit on one card, with {@code more} further replicas of so many bytes. */
    private boolean fitsWith(long bytes, long more) {
        long memoryLeft = memory;
        long replicasLeft = sharedBy;
        for (var entry : plus(bytes, more).booked.entrySet()) {
            long taken = Math.min(replicasLeft, entry.getValue());
            if (taken > 0 && entry.getKey() > memoryLeft / taken) {
                return false;
            }
            memoryLeft -= taken * entry.getKey();
            replicasLeft -= taken;
        }
        return true;
    }
}
