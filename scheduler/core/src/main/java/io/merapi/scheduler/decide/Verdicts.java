package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Balance;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Misfits;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Shortages;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says whether the first gang of a line may go now, and if it could not, why. */
final class Verdicts {
    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Misfits misfits;
    private final Shortages shortages;

    Verdicts(Cluster cluster, Policy policy, Placer placer) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.misfits = new Misfits(cluster, policy);
        this.shortages = new Shortages(cluster.resources());
    }

    /**
     * Whether placement is worth trying. A gang that can start now is admitted whatever quota waiting gangs hold, or the room
     * would idle. Quota that is promised to pods yet to come does count.
     */
    boolean mayStart(Line line, Attempt attempt) {
        return attempt.mayFit() && capability(line, attempt) == null && hasRoomForTheRest(line, attempt);
    }

    /** Whether a gang that cannot start may have its pods created meanwhile. One that fits no node must, for autoscalers. */
    boolean mayWaitAdmitted(Line line) {
        Attempt attempt = placer.attempt(line.key.queue(), line.key.need());
        Amounts asked = asked(line, attempt);
        if (shortages.ofCapability(
                        line.key.queue(),
                        asked,
                        balance -> balance.used().plus(balance.quota()).minus(balance.elastic()))
                != null) {
            return false;
        }
        return misfit(line, attempt) != null
                || policy.admits(
                        asked,
                        cluster.queues().balance().quota(),
                        Pool.sum(attempt.pools(), Pool::room),
                        Pool.sum(attempt.pools(), Pool::free));
    }

    Wait explain(Line line, Attempt attempt) {
        Need need = line.key.need();
        Wait before = line.wait != null ? line.wait : line.first().progress().wait;
        if (need.minimum().total() == 1
                && need.supplies().size() > 1
                && line.minResources().fitsIn(attempt.least())) {
            return explainEach(line.key.queue(), need, before);
        }
        Wait wait = lasting(capability(line, attempt), misfit(line, attempt));
        if (wait != null) {
            return wait;
        }
        return attempt.mayFit() && !hasRoomForTheRest(line, attempt)
                ? shortages.ofMinResources(attempt, line.minResources(), promised())
                : shortages.of(attempt, before);
    }

    /** Any one pod would do, and each kind has its own cause. The gang's is that of the first that could ever go. */
    private Wait explainEach(QueueAccount queue, Need need, @Nullable Wait before) {
        Map<Shape, Wait> byShape = new LinkedHashMap<>();
        for (Need.Supply supply : need.supplies()) {
            byShape.computeIfAbsent(supply.slot().shape(), shape -> {
                Attempt alone = placer.attempt(queue, new Need(Minimum.ONE, List.of(supply)));
                Wait wait = lasting(shortages.ofCapability(queue, alone.least(), Balance::used), misfits.of(alone));
                return wait != null ? wait : shortages.of(alone, before == null ? null : before.of(shape));
            });
        }
        Wait first = byShape.values().stream()
                .min(Comparator.comparing(wait -> wait.reason().isHopeless()))
                .orElseThrow();
        return new Wait(first.reason(), first.message(), byShape);
    }

    /** Of two true causes, the one that will last longer. */
    private static @Nullable Wait lasting(@Nullable Wait capability, @Nullable Wait misfit) {
        return capability != null && (misfit == null || capability.reason().isHopeless()) ? capability : misfit;
    }

    private @Nullable Wait capability(Line line, Attempt attempt) {
        return shortages.ofCapability(
                line.key.queue(),
                asked(line, attempt),
                balance -> line.awaitsAdmission() ? balance.used().plus(balance.promised()) : balance.used());
    }

    private @Nullable Wait misfit(Line line, Attempt attempt) {
        return line.misfit(cluster.nodes().layout(), () -> {
            Wait wait = misfits.of(attempt);
            return wait != null || !line.awaitsAdmission()
                    ? wait
                    : misfits.ofMinResources(
                            line.key.queue(), line.minResources().onlyBeyond(attempt.least()));
        });
    }

    /** minResources may cover pods that do not exist yet, such as the executors of a Spark driver. */
    private boolean hasRoomForTheRest(Line line, Attempt attempt) {
        Amounts rest = line.minResources().onlyBeyond(attempt.least());
        return rest.isZero() || attempt.hasRoomFor(rest.plus(promised()).onlyBeyond(promised()));
    }

    private Amounts promised() {
        return cluster.queues().balance().promised();
    }

    private static Amounts asked(Line line, Attempt attempt) {
        return line.minResources().max(attempt.least());
    }
}
