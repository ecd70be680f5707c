package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Gangs;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plugins.Standing;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What waiting gangs are told of reservations. It names no other gang, so it stays the same while they come and go. */
final class Remarks {
    private final Gangs gangs;
    private final Lines lines;
    private final Postponements postponements;
    private Set<Pool> heldPools = Set.of();
    private Set<QueueAccount> heldQueues = Set.of();

    Remarks(Gangs gangs, Lines lines, Postponements postponements) {
        this.postponements = postponements;
        this.gangs = gangs;
        this.lines = lines;
    }

    /** Empty if no reservation bears on it. */
    String to(Gang gang, Line line) {
        Reservation own = gang.hold().reservation();
        if (own != null) {
            return own.seats().isEmpty()
                    ? "capability is reserved for it as other jobs end"
                    : "nodes are reserved for it as other jobs end";
        }
        if (line.waitsForRoom() && postponements.contains(gang)) {
            return "its reservation is put off, since reservations may idle these nodes for only a tenth of any day";
        }
        if (line.waitsForRoom() && gang.progress().reserving != null) {
            return "its reservation is suspended until the long-running pods in its way have ended";
        }
        if (line.waitsFor(Wait.Reason.QUEUE_AT_CAPABILITY)) {
            return !heldQueues.isEmpty()
                            && line.key.queue().lineage().stream()
                                    .anyMatch(queue -> heldQueues.contains(queue)
                                            && !queue.capability().isEmpty())
                    ? "some is reserved for a gang that has waited long"
                    : "";
        }
        return !heldPools.isEmpty() && line.waitsForRoom() && !Collections.disjoint(heldPools, line.pools)
                ? "some nodes are reserved for a gang that has waited long"
                : "";
    }

    /** Whether other pools or queues have reservations now. If so, the gangs that have something new to hear are touched. */
    boolean announce(List<Gang> holders) {
        Set<Pool> pools = holders.stream()
                .flatMap(gang -> requireNonNull(gang.hold().reservation()).seats().stream())
                .flatMap(seat -> Stream.ofNullable(seat.node().pool()))
                .collect(Collectors.toSet());
        Set<QueueAccount> queues = holders.stream()
                .flatMap(gang -> requireNonNull(gang.queue()).lineage().stream())
                .collect(Collectors.toSet());
        if (pools.equals(heldPools) && queues.equals(heldQueues)) {
            return false;
        }
        heldPools = pools;
        heldQueues = queues;
        lines.all().stream()
                .filter(Line::waitsForRoom)
                .forEach(line -> line.gangs.stream()
                        .map(Standing::gang)
                        .filter(gang -> !to(gang, line).equals(gang.progress().remark))
                        .forEach(gangs::touch));
        return true;
    }
}
