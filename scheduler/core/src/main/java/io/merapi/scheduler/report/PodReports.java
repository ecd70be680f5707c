package io.merapi.scheduler.report;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Wire;
import io.merapi.api.scheduling.GroupRefusal;
import io.merapi.scheduler.decide.Round;
import io.merapi.scheduler.facts.PodReport;
import io.merapi.scheduler.model.Charges;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Rejections;
import io.merapi.scheduler.model.Reported;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is written on pods: the condition PodScheduled=False while they wait, and a charge that no Binding has recorded. */
public final class PodReports {
    /** A bound pod that is older was told by an earlier scheduler process. */
    private static final Duration NEW = Duration.ofMinutes(1);

    private PodReports() {}

    public static void report(Gang gang, Round round) {
        Progress progress = gang.progress();
        Set<Member> unreported = gang.roster().unreported();
        if (progress.wait != null && !progress.wait.equals(progress.toldPods)) {
            unreported.addAll(gang.roster().in(Stage.UNPLACED));
        }
        progress.toldPods = progress.wait;
        unreported.removeIf(pod -> report(pod, gang, round));
        if (gang.facts() != null && !gang.forecast().exists()) {
            gang.roster().takeAstray().forEach(pod -> warnAstray(pod, gang, round));
        }
    }

    /** Writes its charge on each pod for which a new scheduler would otherwise find another. */
    public static void recordCharges(Charges charges, Round round) {
        for (Member pod : charges.takeUnrecorded(round.now())) {
            Gang gang = requireNonNull(pod.gang());
            round.add(new Effect.RecordCharge(pod.ref(), gang.key(), pod.boundQueue(), gang.name()));
        }
        charges.next().ifPresent(round::wakeBy);
    }

    /** Most replacements start elsewhere without a wait, so an event says why their node is avoided. */
    public static void reportRejections(Rejections rejections, Round round) {
        rejections
                .takeUnreported()
                .forEach((pod, node) -> round.add(new Effect.WarnPod(
                        pod,
                        Wait.Reason.REJECTED_BY_NODE.word(),
                        "its kubelet rejected the pod, so pods with the same requests and constraints avoid "
                                + node.describe())));
        rejections.nextEnd().ifPresent(round::wakeBy);
    }

    /** Its condition is the other scheduler's to write, so it gets an event. */
    private static void warnAstray(Member pod, Gang gang, Round round) {
        if (pod.stage() == Stage.ELSEWHERE || pod.facts().created().plus(NEW).isAfter(round.now())) {
            round.add(new Effect.WarnPod(
                    pod.ref(),
                    Wait.Reason.OTHER_SCHEDULER.word(),
                    "the pod names PodGroup " + Wire.quote(gang.name()) + " but the scheduler "
                            + Wire.quote(pod.facts().otherScheduler())
                            + ", which does not heed its gang or its queue; set its schedulerName"));
        }
    }

    /** False if the write has to wait. */
    private static boolean report(Member pod, Gang gang, Round round) {
        GroupRefusal refusal = gang.facts() == null ? pod.facts().groupRefusal() : null;
        PodReport report = refusal != null ? reportOf(refusal) : reportOf(pod, gang.progress().wait);
        if (report == null) {
            return true;
        }
        Reported<PodReport> reported = pod.reported();
        reported.observe(pod.facts().report());
        if (report.equals(reported.expected())) {
            return true;
        }
        if (!round.isDue(reported.nextWrite(Duration.ZERO), gang)) {
            return false;
        }
        reported.sent(report, round.now());
        round.add(new Effect.ReportPod(pod.ref(), gang.key(), pod.facts().version(), report));
        return true;
    }

    private static @Nullable PodReport reportOf(Member pod, @Nullable Wait ofGang) {
        Member.Refusal refusal = pod.refusal();
        if (refusal != null && pod.stage() != Stage.WAITING) {
            return new PodReport(Wait.Reason.BIND_REFUSED.forPods(), "the pod could not be bound: " + refusal.cause());
        }
        if (ofGang == null || (pod.stage() == Stage.SEATED && !ofGang.reason().isDespiteSeats())) {
            return null;
        }
        Wait wait = ofGang.of(pod.slot());
        return new PodReport(wait.reason().forPods(), wait.text());
    }

    private static PodReport reportOf(GroupRefusal refusal) {
        Wait.Reason reason = switch (refusal.cause()) {
            case QUEUE_NOT_FOUND -> Wait.Reason.QUEUE_NOT_FOUND;
            case QUEUE_NOT_OPEN -> Wait.Reason.QUEUE_NOT_OPEN;
            case OTHER -> Wait.Reason.POD_GROUP_REFUSED;
        };
        return new PodReport(reason.forPods(), refusal.message());
    }
}
