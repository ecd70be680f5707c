package io.merapi.scheduler.cache;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.PodCauses;
import io.merapi.api.history.StoppedPod;
import io.merapi.api.pod.EvictionMessage;
import io.merapi.scheduler.facts.pod.PodStopFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The pods of a gang that have stopped since its history was last updated. They are noted as each change arrives,
 * because a pod can fail and be deleted between two cycles.
 */
public final class PodStops {
    /**
     * One pod that ended on a node, or began to be deleted there.
     *
     * @param at null if the pod does not say, and it had stopped before it was first seen
     * @param seenLate whether it had stopped before it was first seen, so that an earlier scheduler may have recorded it
     * @param driver whether it is a Spark driver, whose result is that of its application
     */
    public record Stop(
            Cause cause, Instant boundAt, @Nullable Instant at, boolean seenLate, boolean driver) {
        /** When it stopped, or else the earliest that it can have. */
        public Instant earliest() {
            return at == null ? boundAt : at;
        }
    }

    /** A time that is further ahead than this comes from a wrong clock, and is ignored. */
    private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(1);

    private List<Stop> noted = List.of();

    /** Returns the stops in the order in which they were seen, and forgets them. */
    public List<Stop> take() {
        List<Stop> taken = noted;
        noted = List.of();
        return taken;
    }

    void podChanged(PodInfo pod, boolean firstSeen, Instant now) {
        PodStopFacts stop = pod.facts.stop();
        if (stop != null) {
            Instant at = stop.at();
            boolean known = at != null && !at.isAfter(now.plus(MAX_CLOCK_SKEW));
            note(
                    pod,
                    pod.leavesUnreachableNode ? stop.cause().onUnreachableNode() : stop.cause(),
                    known ? at : firstSeen ? null : now,
                    firstSeen);
        }
    }

    /** A pod with no grace period goes without having been seen to terminate. */
    void podRemoved(PodInfo pod, Instant now) {
        EvictionMessage eviction = pod.facts.preemption().eviction();
        StoppedPod stopped = stopped(pod);
        note(
                pod,
                eviction == null
                        ? PodCauses.deletion(stopped.name(), stopped.node())
                        : PodCauses.evicted(stopped, eviction),
                now,
                false);
    }

    void podRejected(PodInfo pod, Instant now) {
        note(pod, new Cause(CauseKind.EVICTED, stopped(pod), "rejected by its kubelet"), now, false);
    }

    private static StoppedPod stopped(PodInfo pod) {
        return StoppedPod.of(pod.ref().name(), pod.facts.node());
    }

    private void note(PodInfo pod, Cause cause, @Nullable Instant at, boolean seenLate) {
        if (!pod.stopNoted && !pod.facts.node().isEmpty()) {
            pod.stopNoted = true;
            noted = noted.isEmpty() ? new ArrayList<>() : noted;
            noted.add(new Stop(cause, pod.boundAt(), at, seenLate, pod.type == SparkOrKubeflowPodType.DRIVER));
        }
    }
}
