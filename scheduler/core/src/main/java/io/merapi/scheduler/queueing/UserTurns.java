package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.pastuse.TurnMargin;
import io.merapi.scheduler.pastuse.UseMeasure;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Which user of each queue last started a gang in some pools. A user who took them over from smaller gangs has a {@link
 * TurnMargin} until another user starts a gang there.
 */
final class UserTurns {
    private record Contested(QueueInfo queue, int resource, List<Pool> pools) {}

    /** {@code size} is that of the user's last gang, and {@code sizeBefore} that of the last gang of another user. */
    private record Turn(UserRank rank, long size, long sizeBefore) {}

    private final Map<Contested, Turn> turns = new HashMap<>();
    private final Consumer<UserRank> marginChanged;

    UserTurns(Consumer<UserRank> marginChanged) {
        this.marginChanged = marginChanged;
    }

    void started(PendingBucket bucket) {
        UserRank rank = bucket.user();
        var contested = new Contested(bucket.signature().queue(), rank.resource, bucket.pools());
        long size = bucket.requested().get(rank.resource);
        Turn last = turns.get(contested);
        long sizeBefore = last == null ? size : last.rank().user.equals(rank.user) ? last.sizeBefore() : last.size();
        turns.put(contested, new Turn(rank, size, sizeBefore));
        if (last != null && !last.rank().equals(rank)) {
            setMargin(last.rank(), 0);
        }
        long capacity = new UseMeasure(rank.resource).capacityOf(bucket.pools());
        // Users of smaller gangs can run side by side, and turns would only make them empty more nodes.
        setMargin(rank, size > capacity / 2 ? TurnMargin.ofUser((double) (size - sizeBefore) / capacity) : 0);
    }

    /** Forgets the turns in queues that have no work, and in pools that have gone. */
    void prune(Set<Pool> pools) {
        turns.entrySet().removeIf(turn -> {
            boolean over = turn.getKey().queue().activeGangs().isEmpty()
                    || !pools.containsAll(turn.getKey().pools());
            if (over) {
                setMargin(turn.getValue().rank(), 0);
            }
            return over;
        });
    }

    private void setMargin(UserRank rank, double margin) {
        if (rank.margin != margin) {
            rank.margin = margin;
            marginChanged.accept(rank);
        }
    }
}
