package io.merapi.scheduler.decide;

import io.merapi.api.Keys;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Standing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What holds a gang back although there may be room: its queue's order and job limit, and its namespace's ResourceQuota. */
final class Gates {
    private final Cluster cluster;
    private final Policy policy;
    private final Lines lines;
    private final ResourceQuotas quotas;

    /** By fifo queue, the gangs that others wait behind. */
    private final Map<QueueAccount, List<Gang>> heads = new HashMap<>();

    private long seenDepartures;
    private boolean limitMet;

    Gates(Cluster cluster, Policy policy, Lines lines, ResourceQuotas quotas) {
        this.cluster = cluster;
        this.policy = policy;
        this.lines = lines;
        this.quotas = quotas;
    }

    boolean isNewcomer(Gang gang, QueueAccount queue) {
        for (QueueAccount each = queue; each != null; each = each.parent()) {
            if (each.terms().manners().maxRunningJobs() != null) {
                return gang.used().isZero();
            }
        }
        return false;
    }

    /** Null if the line's first gang may go. */
    @Nullable
    Wait closedTo(Line line) {
        Line.Particulars particulars = line.key.particulars();
        Wait wait = isBehind(line)
                ? new Wait(
                        Wait.Reason.BEHIND_IN_QUEUE,
                        "queue \"" + line.key.queue().name() + "\" is fifo, and a job ahead of it has not started")
                : null;
        wait = wait == null && particulars.newcomer() ? jobLimit(line.key.queue()) : wait;
        return wait == null && particulars.quota() != null ? quotas.against(line, particulars.quota()) : wait;
    }

    /** Wakes the lines whose gate may have opened. */
    void ring() {
        for (QueueAccount queue : cluster.queues().fifo()) {
            List<Gang> head = Stream.of(head(queue, false), head(queue, true))
                    .filter(Objects::nonNull)
                    .map(Standing::gang)
                    .toList();
            if (!head.equals(heads.put(queue, head))) {
                lines.wake(line -> line.key.queue().equals(queue)
                        && line.waitsFor(Wait.Reason.BEHIND_IN_QUEUE)
                        && !isBehind(line));
            }
        }
        if (limitMet && seenDepartures != cluster.queues().departures()) {
            lines.wake(line -> line.waitsFor(Wait.Reason.QUEUE_AT_JOB_LIMIT) && jobLimit(line.key.queue()) == null);
        }
        seenDepartures = cluster.queues().departures();
    }

    private boolean isBehind(Line line) {
        Standing head = line.key.queue().terms().manners().fifo() && !line.key.urgent()
                ? head(line.key.queue(), !line.awaitsAdmission())
                : null;
        return head != null && policy.compareJobs(head, line.standing()) < 0;
    }

    /** A gang that is admitted does not wait behind one that lacks ResourceQuota, since its own pods may be what uses that. */
    private @Nullable Standing head(QueueAccount queue, boolean forAdmitted) {
        return lines.head(queue, line -> {
            ResourceQuotas.Ask ask = line.key.particulars().quota();
            return ask == null || (forAdmitted ? quotas.against(line, ask) == null : !quotas.neverFits(ask));
        });
    }

    private @Nullable Wait jobLimit(QueueAccount queue) {
        for (QueueAccount each : queue.lineage()) {
            Integer limit = each.terms().manners().maxRunningJobs();
            if (limit != null && each.runningJobs() >= limit) {
                limitMet = true;
                return new Wait(
                        Wait.Reason.QUEUE_AT_JOB_LIMIT,
                        "queue \"" + each.name() + "\" runs as many jobs as its " + Keys.MAX_RUNNING_JOBS + " of "
                                + limit + " allows");
            }
        }
        return null;
    }
}
