package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.history.VictimStatus;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.LostPod;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.cli.queues.FairShareStanding;
import io.merapi.cli.simulate.Simulation;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out why a workload waits: from its status, and where the scheduler is the cause, from simulations of the
 * cluster.
 */
public final class WaitExplainer {
    private static final int MAX_SUGGESTIONS = 4;
    private static final int MAX_LISTED = 10;
    private static final PendingGangExplanation NOT_QUEUED =
            new PendingGangExplanation(List.of(), 0, "", List.of(), List.of(), List.of(), null, null);

    /**
     * Reasons that come from a failed write or a step in progress. A snapshot lacks that state, so a simulation cannot
     * reproduce them.
     */
    private static final Set<String> TRANSIENT_REASONS = Set.of(
            "BindRefused",
            "GangReleased",
            "SchedulerError",
            "WaitingForClaims",
            "WaitingForDevicePlugin",
            "WaitingForEvictions");

    private static final String IN_GRACE_PERIOD =
            "Its pods are in their grace period. Once they have stopped, ask again for what would start it.";

    /** Fixed advice for the reasons whose cause a simulation can neither reproduce nor remove. */
    private static final Map<String, String> ADVICE = Map.of(
            WaitReason.Code.REJECTED_BY_NODE.wire(),
            "It starts when another node has room, and the nodes named are tried again at the times given."
                    + " If one goes on rejecting pods, repair its kubelet or device plugin, or cordon it.",
            VictimStatus.BEING_PREEMPTED,
            IN_GRACE_PERIOD,
            VictimStatus.BEING_EVICTED,
            IN_GRACE_PERIOD,
            WaitReason.Code.POD_GROUP_REFUSED.wire(),
            "The controller tries to write its PodGroup again at least every 30 s, so it goes on once that refusal is mended.");

    /** The reasons that a simulation can explain further. The others are the controller's. */
    private static final Set<String> SIMULATED_REASONS = Stream.concat(
                    Arrays.stream(WaitReason.Code.values()).map(WaitReason.Code::wire),
                    Stream.of("", "Submitted", "Unschedulable", "ExtraPodsWaiting"))
            .filter(reason -> !TRANSIENT_REASONS.contains(reason))
            .collect(Collectors.toUnmodifiableSet());

    private static final String ESTIMATED =
            "You may not list all pods, so the holders and the changes are estimated from PodGroups, and may be wrong.";
    private static final String NOT_REPRODUCED =
            "Who is in its way, and which changes would start it, depends on pods that you may not list.";

    private WaitExplainer() {}

    /** Explains from the workload's own status only, without a simulation. */
    public static WaitExplanation fromStatus(ExplainedWorkload workload, List<String> notes) {
        return fromStatus(workload, workload.status(), notes);
    }

    private static WaitExplanation fromStatus(
            ExplainedWorkload workload, ExplainedWorkload.ReportedStatus status, List<String> notes) {
        return new WaitExplanation(
                workload.object().namespace(),
                workload.kindAndName(),
                workload.displayName(),
                workload.queue(),
                status.phase(),
                status.waiting(),
                status.reason(),
                status.message(),
                0,
                0,
                List.of(),
                "",
                null,
                List.of(),
                expectedStart(workload),
                false,
                null,
                List.of(),
                notes,
                WireValues.formatTime(workload.time()),
                workload.history());
    }

    /** The snapshot must have all pods, or an estimate of them. Once {@code timeIsUp}, no more remedies are tried. */
    public static WaitExplanation explain(
            ClusterSnapshot cluster,
            ExplainedWorkload workload,
            KubectlRemedyFactory kubectl,
            BooleanSupplier timeIsUp,
            List<String> listingNotes,
            Viewer viewer) {
        Optional<LostPod> lostPod =
                workload.object().kind() == Pod.class ? LostPod.of(workload.object(), cluster) : Optional.empty();
        ExplainedWorkload.ReportedStatus reported = workload.status();
        if (lostPod.isPresent()) {
            return fromStatus(
                    workload,
                    new ExplainedWorkload.ReportedStatus(
                            "Terminating",
                            false,
                            TerminatingPod.LOST,
                            lostPod.get().explain()),
                    List.of());
        }
        List<String> own = Stream.concat(
                        LostPodNotes.of(cluster, workload).stream(),
                        TimeLimitAdvice.notes(workload, cluster.time()).stream())
                .toList();
        if (workload.mayBeRetried()) {
            return fromStatus(
                    workload,
                    Stream.concat(
                                    own.stream(),
                                    Stream.of("To run it again: "
                                            + kubectl.commandOn(workload.object(), List.of("merapi", "retry"))))
                            .toList());
        }
        if (!reported.waiting() || reported.reason().equals(TerminatingPod.LOST)) {
            return fromStatus(workload, own);
        }
        var notes = new ArrayList<>(listingNotes);
        notes.addAll(own);
        String scheduler = workload.object().text("/spec/schedulerName");
        if (!scheduler.isEmpty()
                && !cluster.schedulerSettings().schedulerNames().contains(scheduler)) {
            return fromStatus(
                    workload,
                    List.of("It names the scheduler " + WireValues.quote(scheduler)
                            + ", so it is not Merapi's to place."));
        }
        String advice = ADVICE.get(reported.reason());
        if (advice != null) {
            return fromStatus(workload, List.of(advice));
        }
        if (!SIMULATED_REASONS.contains(reported.reason())) {
            return fromStatus(
                    workload,
                    List.of("It goes on by itself once that is over. No change of size, queue or nodes would help."));
        }
        var simulator = new RemedySimulator(cluster, workload, timeIsUp, viewer);
        Simulation unchanged = simulator.unchanged(cluster);
        boolean estimated = viewer.pods() != Viewer.Pods.LISTED;
        if (simulator.hasStarted(unchanged) && !estimated) {
            notes.add("By the cluster's objects it can start "
                    + (simulator.needsDueEvictions() ? "in a few seconds, when jobs in its way are stopped" : "now")
                    + ". If it does not within a minute, run kubectl merapi doctor.");
            return fromStatus(workload, notes);
        }
        ExplainedWorkload now = workload.currentIn(unchanged);
        ExplainedWorkload.ReportedStatus status = estimated ? reported : now.status();
        // If some kinds are hidden from the user and the simulation finds another reason than the real scheduler did,
        // the real one is right.
        boolean sameReason = List.of("", "Submitted", now.status().reason()).contains(reported.reason());
        if (!listingNotes.isEmpty() && !sameReason && !estimated) {
            return fromStatus(workload, notes);
        }
        boolean reproduced = !estimated
                || (viewer.pods() == Viewer.Pods.ESTIMATED && sameReason && !simulator.hasStarted(unchanged));
        PendingGangExplanation pending = reproduced ? pendingIn(unchanged, workload) : NOT_QUEUED;
        PendingGangExplanation line = estimated
                ? pendingIn(new Simulation(EstimatedCluster.withFullNodes(cluster)).settle(), workload)
                : pending;
        List<WaitExplanation.Suggestion> suggestions =
                reproduced ? suggestions(cluster, now, simulator, kubectl, pending) : List.of();
        if (reproduced) {
            notes.addAll(QueuePolicyNotes.of(cluster, workload.object().namespace(), status.reason()));
            notes.addAll(simulator.notes(suggestions));
        }
        if (estimated) {
            notes.add(reproduced ? ESTIMATED : NOT_REPRODUCED);
        }
        boolean othersMatter = Arrays.stream(WaitReason.Code.values())
                .noneMatch(code -> code.wire().equals(status.reason()) && code.isUnresolvable());
        PendingGangExplanation.ReachedLimit reached = othersMatter ? pending.reached() : null;
        String start = reached != null && reached.allowsAt() != null
                ? WireValues.formatTime(reached.allowsAt())
                : expectedStart(estimated ? workload : now);
        return new WaitExplanation(
                workload.object().namespace(),
                workload.kindAndName(),
                workload.displayName(),
                now.queue(),
                reported.phase(),
                true,
                status.reason(),
                status.message(),
                line.waiting() == 0 || !othersMatter ? 0 : line.ahead().size() + 1,
                othersMatter ? line.waiting() : 0,
                line.ahead().stream()
                        .limit(othersMatter ? MAX_LISTED : 0)
                        .map(group -> displayName(cluster, workload, group))
                        .toList(),
                pending.resource(),
                reached == null ? null : new WaitExplanation.Limit(reached.owner(), reached.onJobs()),
                othersMatter ? holders(cluster, pending, notes) : List.of(),
                start,
                start.isEmpty() && !estimated && lacksEstimates(status.reason(), pending),
                line.standing() == null || !othersMatter ? null : FairShareStanding.of(line.standing()),
                suggestions,
                notes,
                WireValues.formatTime(workload.time()),
                workload.history());
    }

    /** A pod that is charged to no queue is not Merapi's, so it cannot be given an estimate. */
    private static boolean lacksEstimates(String reason, PendingGangExplanation pending) {
        boolean endsHelp = pending.reached() != null
                || Arrays.stream(WaitReason.Code.values())
                        .anyMatch(code -> code.wire().equals(reason)
                                && code.isForCapacity()
                                && code != WaitReason.Code.HELD_FOR_OTHERS);
        return endsHelp
                && pending.holders().stream()
                        .anyMatch(
                                holder -> !holder.kept() && !holder.queue().isEmpty() && holder.expectedEnd() == null);
    }

    private static PendingGangExplanation pendingIn(Simulation simulation, ExplainedWorkload workload) {
        return Optional.ofNullable(workload.currentIn(simulation).group())
                .flatMap(simulation::explain)
                .orElse(NOT_QUEUED);
    }

    private static List<WaitExplanation.Suggestion> suggestions(
            ClusterSnapshot cluster,
            ExplainedWorkload workload,
            RemedySimulator simulator,
            KubectlRemedyFactory kubectl,
            PendingGangExplanation pending) {
        var prerequisites = new PrerequisiteRemedies(cluster, workload, simulator, kubectl);
        return Stream.of(
                        List.<Supplier<Optional<WaitExplanation.Suggestion>>>of(
                                () -> OwnerRemedies.of(cluster, workload, kubectl)
                                        .flatMap(owner -> owner.search(simulator)),
                                prerequisites::firstThatWorks),
                        new JobRemedies(cluster, workload, simulator, kubectl).searches(pending.resource()),
                        new ClusterRemedies(cluster, workload, simulator, kubectl, pending).searches())
                .flatMap(List::stream)
                .flatMap(search -> search.get().stream())
                .limit(MAX_SUGGESTIONS)
                .toList();
    }

    private static List<WaitExplanation.ResourceHolder> holders(
            ClusterSnapshot cluster, PendingGangExplanation pending, List<String> notes) {
        if (pending.holders().size() > MAX_LISTED) {
            notes.add("The " + MAX_LISTED + " largest of " + pending.holders().size() + " holders are shown.");
        }
        return pending.holders().stream()
                .limit(MAX_LISTED)
                .map(holder -> new WaitExplanation.ResourceHolder(
                        holder.ref().namespace(),
                        kindAndName(cluster, holder.ref()),
                        workloadName(cluster, holder.ref()),
                        holder.queue(),
                        Quantities.format(pending.resource(), holder.amount()),
                        holder.gpuMemory() == 0
                                ? ""
                                : ResourceUtilization.rounded(Quantities.MEMORY, holder.gpuMemory()),
                        holder.kept(),
                        holder.expectedEnd() == null ? "" : WireValues.formatTime(holder.expectedEnd()),
                        holder.hold() == null ? "" : holder.hold().cause(),
                        holder.hold() == null
                                ? ""
                                : WireValues.formatTime(holder.hold().end())))
                .toList();
    }

    private static String expectedStart(ExplainedWorkload workload) {
        return workload.group() == null ? "" : workload.group().annotation(Keys.ESTIMATED_START);
    }

    /** The kind and name of the job that has this PodGroup, or else of this pod. */
    private static String kindAndName(ClusterSnapshot cluster, ObjectRef ref) {
        String key = StoredObject.key(ref.namespace(), ref.name());
        return cluster.find(PodGroup.class, key)
                .map(group -> JobSummary.idOf(group).split(" ", 2)[1])
                .orElse((cluster.find(Pod.class, key).isPresent() ? "pod/" : "podgroup/") + ref.name());
    }

    private static String workloadName(ClusterSnapshot cluster, ObjectRef ref) {
        return cluster.find(PodGroup.class, ref.key())
                .map(WorkloadNames::of)
                .orElseGet(() -> kindAndName(cluster, ref));
    }

    static String displayName(ClusterSnapshot cluster, ExplainedWorkload workload, ObjectRef ref) {
        return qualifyIfOtherNamespace(workload, ref.namespace(), workloadName(cluster, ref));
    }

    static String qualifyIfOtherNamespace(ExplainedWorkload workload, String namespace, String title) {
        return namespace.equals(workload.object().namespace()) ? title : title + " in " + namespace;
    }
}
