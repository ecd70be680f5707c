package io.merapi.scheduler.runlimit;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeTerms;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.PodGroupFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each gang's {@link RunTimeRecord}. A gang runs while any pod that counts is on a node and is not being deleted.
 *
 * <p>A record begins with the gang's first bind under a policy. So a gang that runs without one began before the
 * policy, and has no limit until it starts again. The record is written on the PodGroup, and also in each Binding, so
 * that neither a crash just after the bind nor the deletion of the PodGroup loses it.
 */
public final class RunTimeClock {
    private final ClusterCache cache;
    private final WarningTimes warnings;

    public RunTimeClock(ClusterCache cache) {
        this.cache = cache;
        this.warnings = new WarningTimes(cache);
    }

    /**
     * Called just before the pod is assumed. Returns the annotation to write on it, or null if the cluster has no
     * policy. A pod without a limit gets an empty one, which replaces any that its author has made up.
     */
    public @Nullable String podBound(Gang gang, PodInfo pod) {
        RunTimeRecord record = start(gang, pod);
        return record != null
                ? record.toAnnotation()
                : cache.queues().policies().isEmpty() ? null : "";
    }

    private @Nullable RunTimeRecord start(Gang gang, PodInfo pod) {
        RunTimeState state = RunTimeState.of(gang);
        RunTimeRecord record = gang.runTime().record();
        QueueInfo queue = gang.queue();
        if (queue == null) {
            return null;
        }
        boolean moved = state.runningIn != null && !state.runningIn.equals(queue.name());
        if (record == null && (state.runningIn == null || moved)) {
            record = newRecord(gang, queue, moved);
        } else if (record != null && !record.queue().equals(queue.name())) {
            record = underStricterQueue(gang, record, queue);
        }
        if (!counts(pod, record)) {
            return null;
        }
        state.runningIn = state.runningIn == null ? queue.name() : state.runningIn;
        store(gang, record == null ? null : record.started(cache.now()));
        return gang.runTime().record();
    }

    /** Brings the record and the limit up to date with the gang's pods, its PodGroup and the policies. */
    void update(Gang gang) {
        RunTimeState state = RunTimeState.of(gang);
        RunTimeRecord record = withGroupsRecord(gang, state);
        PodInfo running = counted(gang, record, PodStage.PLACED).findFirst().orElse(null);
        if (running != null && state.runningIn == null) {
            state.runningIn = running.boundQueue();
            record = foundRunning(gang, record, running);
        } else if (running == null) {
            if (record != null) {
                record = afterStop(
                        gang, state, record.stopped(state.runningIn == null ? unseenStop(gang, record) : cache.now()));
            }
            state.runningIn = null;
        }
        store(gang, record == null ? null : raised(record));
    }

    /** The pods in these stages that the limit applies to. */
    static Stream<PodInfo> counted(Gang gang, @Nullable RunTimeRecord record, Set<PodStage> stages) {
        return gang.pods().count(stages) == 0 || (gang.pods().areAllServicePods() && !coversServices(record))
                ? Stream.empty()
                : gang.pods().stream(stages).filter(pod -> counts(pod, record));
    }

    private static boolean counts(PodInfo pod, @Nullable RunTimeRecord record) {
        return pod.facts().ours() && (!pod.facts().runTime().service() || coversServices(record));
    }

    private static boolean coversServices(@Nullable RunTimeRecord record) {
        return record != null && record.coversServices();
    }

    /** A PodGroup comes with a record after a restart of the scheduler, and when a suspended vcjob is resumed. */
    private static @Nullable RunTimeRecord withGroupsRecord(Gang gang, RunTimeState state) {
        PodGroupFacts group = gang.facts();
        RunTimeRecord known = gang.runTime().record();
        if (group == null || state.groupRead) {
            return known;
        }
        state.groupRead = true;
        // A vcjob's group has the job's UID in its name. Any other group may be created again for a new job.
        state.groupDeleted &= known != null
                && group.status().runTime() == null
                && !gang.expectedPods().isVcjob();
        return known != null ? known : group.status().runTime();
    }

    /** For pods that this process did not bind: an earlier scheduler did, or they were created with their node. */
    private @Nullable RunTimeRecord foundRunning(Gang gang, @Nullable RunTimeRecord ofGroup, PodInfo running) {
        RunTimeRecord record = ofGroup;
        if (cache.wasBoundBeforeStart(running)) {
            // The PodGroup's record is behind if the scheduler crashed between a bind and its status write.
            Stream<RunTimeRecord> ofPods = gang.pods().stream(PodStage.PLACED)
                    .filter(pod -> pod.facts().ours())
                    .map(pod -> pod.facts().runTime())
                    .distinct()
                    .flatMap(facts -> Stream.ofNullable(facts.recordAtBind()));
            record = Stream.concat(Stream.ofNullable(ofGroup), ofPods)
                    .reduce((first, next) ->
                            next.at().isAfter(first.at()) || (next.at().equals(first.at()) && !first.running())
                                    ? next
                                    : first)
                    .orElse(null);
        } else if (record == null) {
            QueueInfo queue = cache.queues().named(running.boundQueue());
            record = queue == null ? null : newRecord(gang, queue, true);
        }
        return record == null ? null : record.started(cache.now());
    }

    /**
     * The pods went away while no scheduler ran. Their replacements were created after that, so the job is not charged
     * for the time that those have waited.
     */
    private Instant unseenStop(Gang gang, RunTimeRecord record) {
        if (!record.running()) {
            return record.at();
        }
        Instant latest = gang.pods().stream(PodStage.UNPLACED)
                .map(pod -> pod.facts().created())
                .filter(created -> created.isAfter(record.at()) && created.isBefore(cache.now()))
                .max(Comparator.naturalOrder())
                .orElse(cache.now());
        return warnings.leavingNotice(record, latest);
    }

    /** The record of a gang that is not running. Null if what starts next is another job. */
    private static @Nullable RunTimeRecord afterStop(Gang gang, RunTimeState state, RunTimeRecord record) {
        QueueInfo queue = gang.queue();
        if (queue == null) {
            return record;
        }
        boolean onlyServiceIsLeft = record.stage() == RunTimeRecord.Stage.EXCEEDED
                && !record.coversServices()
                && gang.pods().areAllServicePods()
                && !gang.expectedPods().isVcjob();
        if (state.groupDeleted || onlyServiceIsLeft) {
            state.groupDeleted = false;
            return null;
        }
        return record.queue().equals(queue.name()) ? record : under(record, queue);
    }

    /** Null if the queue has no limit. A service whose pods already run began before the limit applied to it. */
    private @Nullable RunTimeRecord newRecord(Gang gang, QueueInfo queue, boolean newToQueue) {
        RunTimeTerms terms = RunTimeTerms.of(queue.policy());
        boolean coversServices =
                queue.policy().includesServices() && (newToQueue || gang.pods().count(PodStage.PLACED) == 0);
        return terms.isNone() ? null : RunTimeRecord.notStarted(queue.name(), terms, coversServices, cache.now());
    }

    /** A gang with pods in two queues gets the shorter limit, so that moving its PodGroup gains it nothing. */
    private static RunTimeRecord underStricterQueue(Gang gang, RunTimeRecord record, QueueInfo queue) {
        RunTimeRecord moved = under(record, queue);
        RunTimeLimit before = limitOf(gang, record);
        RunTimeLimit after = limitOf(gang, moved);
        return after != null && (before == null || after.length().compareTo(before.length()) <= 0) ? moved : record;
    }

    private static RunTimeRecord under(RunTimeRecord record, QueueInfo queue) {
        return record.under(
                queue.name(), RunTimeTerms.of(queue.policy()), queue.policy().includesServices());
    }

    /** A queue that is missing, or a policy that cannot be read, says nothing about the limit. */
    private RunTimeRecord raised(RunTimeRecord record) {
        QueueInfo queue = cache.queues().named(record.queue());
        if (queue == null || queue.policy().fault().isPresent()) {
            return record;
        }
        EffectivePolicy policy = queue.policy();
        return record.under(
                record.queue(),
                record.terms().raisedTo(RunTimeTerms.of(policy)),
                record.coversServices() && policy.includesServices());
    }

    private static void store(Gang gang, @Nullable RunTimeRecord record) {
        RunTimeLimit limit = record != null ? limitOf(gang, record) : limitBeforeStart(gang);
        boolean sparesSome = gang.pods().hasServicePods()
                && !(record != null ? record.coversServices() : limit != null && startsCoveringServices(gang));
        gang.runTime().set(record == null ? null : record.withLimit(limit), sparesSome ? null : limit);
    }

    private static boolean startsCoveringServices(Gang gang) {
        QueueInfo queue = gang.queue();
        return queue != null && queue.policy().includesServices() && gang.pods().count(PodStage.PLACED) == 0;
    }

    private static @Nullable RunTimeLimit limitBeforeStart(Gang gang) {
        QueueInfo queue = gang.queue();
        if (queue == null || queue.policy().isNone() || RunTimeState.of(gang).runningIn != null) {
            return null;
        }
        RunTimeTerms terms = RunTimeTerms.of(queue.policy());
        return terms.isNone() ? null : limitOf(gang, terms);
    }

    /** Without its PodGroup, what the gang stated is known only from the limit that it had. */
    private static @Nullable RunTimeLimit limitOf(Gang gang, RunTimeRecord record) {
        RunTimeLimit last = record.limit();
        if (gang.facts() != null || last == null) {
            return limitOf(gang, record.terms());
        }
        Duration length = last.length();
        return last.source() == RunTimeLimit.Source.STATED
                ? record.terms().limitFor(length, null)
                : record.terms().limitFor(null, length);
    }

    private static @Nullable RunTimeLimit limitOf(Gang gang, RunTimeTerms terms) {
        return terms.limitFor(
                gang.annotations().statedLimit(), gang.annotations().runtimeEstimate());
    }
}
