package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Balance;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Forecast;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.placement.Misfits;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/** How much of its minResources an admitted gang keeps from other groups. */
final class Quotas {
    /** How long a group's first pod is waited for. */
    private static final Duration FIRST_POD = Duration.ofMinutes(5);

    private final Cluster cluster;
    private final Policy policy;
    private final Misfits misfits;
    private final Consumer<Gang> sizedByNodes;

    /** {@code sizedByNodes} hears of each gang whose quota depends on the size of the cluster. */
    Quotas(Cluster cluster, Policy policy, Consumer<Gang> sizedByNodes) {
        this.cluster = cluster;
        this.policy = policy;
        this.misfits = new Misfits(cluster, policy);
        this.sizedByNodes = sizedByNodes;
    }

    /** The part that is also kept free on the nodes. A vcjob's later tasks may be hours away, so they have none. */
    Amounts booking(Gang gang, Round round) {
        return !gang.forecast().exists()
                        && (gang.roster().count(Stage.PLACED) > 0
                                ? gang.unseated().isMet()
                                : gang.roster().isInitialized())
                ? of(gang, Map.of(), round).promised()
                : Amounts.NONE;
    }

    /** A gang that could never start holds no quota, and neither does one that has begun to finish. */
    Balance of(Gang gang, Map<Slot, Integer> wanting, Round round) {
        Progress progress = gang.progress();
        if (!progress.admitted || gang.minResources().isZero()) {
            return Balance.ZERO;
        }
        Amounts minResources = minResources(gang, wanting);
        Amounts elastic = gang.used().beyond(minResources);
        Amounts unused = minResources.beyond(gang.used());
        boolean finishing = gang.started() >= gang.minimum().total()
                && gang.roster().count(Stage.PLACED) < gang.minimum().total();
        boolean seated = gang.unseated().isMet();
        // The tasks of a job that wait for others are in its minResources, and not yet in its gang.
        boolean staged = seated
                && gang.minResources().get(ResourceIndex.PODS) > gang.minimum().total();
        Balance none = Balance.ofQuota(Amounts.NONE, Amounts.NONE, elastic);
        if (unused.isZero()
                || (finishing && !staged)
                || gang.isOver()
                || expectsNoPods(gang, round)
                || (seated && !staged && gang.forecast().exists())) {
            return none;
        }
        boolean waitsForRoom =
                !seated && (gang.forecast().exists() || (!wanting.isEmpty() && progress.lackingSince == null));
        if (waitsForRoom && progress.wait != null && progress.wait.reason().mayNeverEnd()) {
            return none;
        }
        sizedByNodes.accept(gang);
        if (misfits.ofMinResources(requireNonNull(gang.queue()), gang.minResources()) != null) {
            return none;
        }
        return waitsForRoom
                ? Balance.ofQuota(Amounts.NONE, unused, elastic)
                : Balance.ofQuota(unused, Amounts.NONE, elastic);
    }

    /** With the GPUs that were chosen for its minimum, which the group cannot name, and with the derived resources. */
    private Amounts minResources(Gang gang, Map<Slot, Integer> wanting) {
        Amounts least = gang.minResources();
        if (!gang.gpus().byRole().isEmpty() && !gang.unseated().isMet()) {
            least = least.max(gang.used()
                    .plus(Need.of(gang, gang.unseated(), wanting, policy).least()));
        }
        return cluster.resources().hasGpus(least)
                ? cluster.nodes().leastCharge(policy.reach(requireNonNull(gang.queue()), cluster.nodes()), least)
                : least;
    }

    /** Its driver has ended, or it has been without pods for too long, as a suspended RayCluster is. */
    static boolean expectsNoPods(Gang gang, Round round) {
        Progress progress = gang.progress();
        return !gang.forecast().exists()
                && (gang.roster().hasDriverEnded()
                        || gang.roster().count(Stage.ELSEWHERE) > 0
                        || (gang.roster().unfinished() == 0
                                && progress.lackingSince != null
                                && round.isDue(
                                        progress.lackingSince.plus(
                                                progress.lastBoundAt == null
                                                                && gang.roster().isEmpty()
                                                        ? FIRST_POD
                                                        : Forecast.PATIENCE),
                                        gang)));
    }
}
