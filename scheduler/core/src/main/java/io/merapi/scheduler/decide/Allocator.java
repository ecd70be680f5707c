package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.QueueStanding;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.shares.Shares;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Hands out room under one set of rules. Admission and placement share one order, so a gang does not lose its turn for not
 * having been admitted, or for its pods not existing yet.
 */
public final class Allocator {
    private record Turn(Line line, QueueStanding standing) {}

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Lines lines;
    private final Review review;
    private final Verdicts verdicts;
    private final Alarms alarms;

    public Allocator(Cluster cluster) {
        this.cluster = cluster;
        this.policy = new Policy(cluster.config(), cluster.resources());
        this.placer = new Placer(cluster, policy);
        this.lines = new Lines(policy);
        this.review = new Review(cluster, policy, placer, lines);
        this.verdicts = new Verdicts(cluster, policy, placer);
        this.alarms = new Alarms(cluster, lines, review);
    }

    public Shares shares() {
        return new Shares(cluster, policy, placer);
    }

    /** Goes on until nothing more can be done. */
    public void run(Round round) {
        boolean progress = true;
        while (progress) {
            alarms.ring();
            List<Gang> changed = cluster.gangs().takeChanged();
            if (!changed.isEmpty()) {
                changed.forEach(gang -> review.review(gang, round));
            } else if (lines.anyAwake()) {
                completePartialGangs(round);
                serveQueues(round);
            } else {
                progress = admitAhead(round);
            }
        }
        alarms.reset();
    }

    private void completePartialGangs(Round round) {
        for (Line line = lines.firstPartial(); line != null; line = lines.firstPartial()) {
            serve(line, round);
        }
    }

    /** Each turn gives one gang its minimum, or one more pod, and then its queue takes a new place in the order. */
    private void serveQueues(Round round) {
        List<QueueAccount> queues = lines.awakeQueues();
        if (queues.size() == 1) {
            for (Line line = lines.firstOf(queues.getFirst()); line != null; line = lines.firstOf(queues.getFirst())) {
                serve(line, round);
            }
            return;
        }
        Shares shares = shares();
        var turns = new PriorityQueue<>(Comparator.comparing(Turn::standing, policy::compareQueues));
        queues.forEach(queue -> nextTurn(queue, shares).ifPresent(turns::add));
        while (!turns.isEmpty()) {
            Line line = turns.remove().line();
            serve(line, round);
            nextTurn(line.key.queue(), shares).ifPresent(turns::add);
        }
    }

    /** A queue stands in the order for the first thing that it could really use. */
    private Optional<Turn> nextTurn(QueueAccount queue, Shares shares) {
        for (Line line = lines.firstOf(queue); line != null; line = lines.firstOf(queue)) {
            if (promising(line) != null) {
                return Optional.of(new Turn(line, shares.standing(queue, line.asked, line.pools)));
            }
        }
        return Optional.empty();
    }

    private void serve(Line line, Round round) {
        Gang gang = line.first();
        Attempt attempt = promising(line);
        if (attempt != null && attempt.place(gang)) {
            placeMoreExtras(gang, line);
            admit(gang, round);
            alarms.roomTaken();
        } else if (attempt != null) {
            block(line, attempt);
        }
    }

    /** An attempt that is worth making. Failing that, the line is put to sleep. */
    private @Nullable Attempt promising(Line line) {
        if (line.state == Line.State.STIRRING && !alarms.freedRoomMayHelp(line)) {
            lines.sleep(line);
            return null;
        }
        Attempt attempt = placer.attempt(line.key.queue(), line.key.need());
        line.asked = line.minResources().max(attempt.least());

        line.pools = attempt.pools();
        if (verdicts.mayStart(line, attempt)) {
            return attempt;
        }
        block(line, attempt);
        return null;
    }

    /**
     * A turn costs in proportion to the gang's tasks, so a large gang of very many tasks takes several extra pods in one. It can
     * pass its fair share by no more than a sixty-fourth.
     */
    private void placeMoreExtras(Gang gang, Line line) {
        Need need = line.key.need();
        int more = (int) Math.min(need.supplies().size() / 8, gang.used().get(ResourceIndex.PODS) / 64);
        if (more > 0 && need.minimum().equals(Minimum.ONE)) {
            placer.attempt(line.key.queue(), Need.of(new Minimum(more, Map.of()), gang.wanting(), policy::compareTasks))
                    .place(gang);
        }
    }

    private void block(Line line, Attempt attempt) {
        Wait wait = verdicts.explain(line, attempt);
        if (!wait.equals(line.wait)) {
            line.waitFor(wait, attempt.least());
            line.gangs.forEach(standing -> cluster.gangs().touch(standing.gang()));
        }
        lines.sleep(line);
    }

    private boolean admitAhead(Round round) {
        boolean any = false;
        var refusals = new Refusals();
        for (Line line : lines.takeUnvoted()) {
            while (!refusals.cover(line) && !line.gangs.isEmpty()) {
                if (!verdicts.mayWaitAdmitted(line)) {
                    refusals.add(line);
                    break;
                }
                admit(line.first(), round);
                any = true;
            }
        }
        return any;
    }

    private void admit(Gang gang, Round round) {
        gang.progress().admitted = true;
        review.review(gang, round);
    }
}
