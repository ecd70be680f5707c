package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.placement.TerminatingPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.sim.Simulation;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.LostPod;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.report.Inquiry;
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

/** Works out an {@link Explanation}. */
public final class Why {
    private static final int MOST_SUGGESTIONS = 4;
    private static final int MOST_NAMED = 10;
    private static final Inquiry NO_LINE = new Inquiry(List.of(), 0, "", List.of(), List.of(), List.of());

    /** What comes of a write or a pod that failed, and so is not in a snapshot. */
    private static final Set<String> OF_THE_MOMENT =
            Set.of("BindRefused", "GangReleased", "SchedulerError", "WaitingForClaims", "WaitingForEvictions");

    /** For the waits whose cause a simulation cannot mend or play. */
    private static final Map<String, String> ADVICE = Map.of(
            Wait.Reason.REJECTED_BY_NODE.word(),
            "It starts when another node has room, and the nodes named are tried again at the times given."
                    + " If one goes on rejecting pods, repair its kubelet or device plugin, or cordon it.",
            Wait.Reason.POD_GROUP_REFUSED.word(),
            "The controller tries to write its PodGroup again at least every 30 s, so it goes on once that refusal is mended.");

    /** The reasons for which a simulation has the better answer. The rest are the controller's. */
    private static final Set<String> SIMULATED = Stream.concat(
                    Arrays.stream(Wait.Reason.values()).map(Wait.Reason::word),
                    Stream.of("", "Submitted", "Unschedulable", "ExtraPodsWaiting"))
            .filter(reason -> !OF_THE_MOMENT.contains(reason))
            .collect(Collectors.toUnmodifiableSet());

    private Why() {}

    /** Only what the objects say. */
    public static Explanation stated(Subject subject, List<String> notes) {
        return stated(subject, subject.state(), notes);
    }

    private static Explanation stated(Subject subject, Subject.State state, List<String> notes) {
        return new Explanation(
                subject.item().namespace(),
                subject.title(),
                subject.queue(),
                state.phase(),
                state.waiting(),
                state.reason(),
                state.message(),
                0,
                0,
                List.of(),
                "",
                List.of(),
                expectedStart(subject),
                List.of(),
                notes);
    }

    /** The snapshot must have the whole cluster. Once {@code timeIsUp}, no more changes are tried. */
    public static Explanation explain(
            Snapshot cluster, Subject asked, Kubectl kubectl, BooleanSupplier timeIsUp, List<String> given) {
        Optional<LostPod> itself =
                asked.item().kind() == Pod.class ? LostPod.of(asked.item(), cluster) : Optional.empty();
        Subject.State stated = asked.state();
        if (itself.isPresent()) {
            return stated(
                    asked,
                    new Subject.State(
                            "Terminating",
                            false,
                            TerminatingPod.LOST,
                            itself.get().explain()),
                    List.of());
        }
        List<String> lost = LostPodNotes.of(cluster, asked);
        if (!stated.waiting() || stated.reason().equals(TerminatingPod.LOST)) {
            return stated(asked, lost);
        }
        var notes = new ArrayList<>(given);
        notes.addAll(lost);
        String scheduler = asked.item().text("/spec/schedulerName");
        if (!scheduler.isEmpty() && !cluster.setup().schedulerNames().contains(scheduler)) {
            return stated(
                    asked,
                    List.of("It names the scheduler " + Wire.quote(scheduler) + ", so it is not Merapi's to place."));
        }
        String advice = ADVICE.get(stated.reason());
        if (advice != null) {
            return stated(asked, List.of(advice));
        }
        if (!SIMULATED.contains(stated.reason())) {
            return stated(
                    asked,
                    List.of("It goes on by itself once that is over. No change of size, queue or nodes would help."));
        }
        var trials = new Trials(cluster, asked, timeIsUp);
        Simulation unchanged = new Simulation(cluster).runUntil(cluster.time().plus(Trials.MOMENT));
        if (trials.hasStarted(unchanged)) {
            notes.add(
                    "By the cluster's objects it can start now. If it does not within a minute, run kubectl merapi doctor.");
            return stated(asked, notes);
        }
        Subject now = asked.in(unchanged);
        Subject.State state = now.state();
        // With something hidden, the simulated cluster is not quite the real one.
        if (!given.isEmpty() && Stream.of("", "Submitted", state.reason()).noneMatch(stated.reason()::equals)) {
            return stated(asked, notes);
        }
        Inquiry inquiry =
                Optional.ofNullable(now.group()).flatMap(unchanged::inquire).orElse(NO_LINE);
        List<Explanation.Suggestion> suggestions = suggestions(cluster, now, trials, kubectl, inquiry);
        if (suggestions.isEmpty() && !trials.wereCutShort()) {
            notes.add("None of the changes that were tried would start it by itself.");
        }
        if (trials.wereCutShort()) {
            notes.add("Not every change was tried; --search-for allows more time.");
        }
        boolean othersMatter = Arrays.stream(Wait.Reason.values())
                .noneMatch(reason -> reason.word().equals(state.reason()) && reason.isHopeless());
        return new Explanation(
                asked.item().namespace(),
                asked.title(),
                now.queue(),
                stated.phase(),
                true,
                state.reason(),
                state.message(),
                inquiry.waiting() == 0 || !othersMatter ? 0 : inquiry.ahead().size() + 1,
                othersMatter ? inquiry.waiting() : 0,
                inquiry.ahead().stream()
                        .limit(othersMatter ? MOST_NAMED : 0)
                        .map(group -> name(cluster, asked, group))
                        .toList(),
                inquiry.resource(),
                othersMatter ? holders(cluster, inquiry, notes) : List.of(),
                expectedStart(now),
                suggestions,
                notes);
    }

    private static List<Explanation.Suggestion> suggestions(
            Snapshot cluster, Subject subject, Trials trials, Kubectl kubectl, Inquiry inquiry) {
        var repairs = new Repairs(cluster, subject, trials, kubectl);
        return Stream.of(
                        List.<Supplier<Optional<Explanation.Suggestion>>>of(repairs::first),
                        new OwnChanges(cluster, subject, trials, kubectl).all(inquiry.resource()),
                        new ClusterChanges(cluster, subject, trials, kubectl, inquiry).all())
                .flatMap(List::stream)
                .flatMap(search -> search.get().stream())
                .limit(MOST_SUGGESTIONS)
                .toList();
    }

    private static List<Explanation.Holder> holders(Snapshot cluster, Inquiry inquiry, List<String> notes) {
        if (inquiry.holders().size() > MOST_NAMED) {
            notes.add("The " + MOST_NAMED + " largest of " + inquiry.holders().size() + " holders are shown.");
        }
        return inquiry.holders().stream()
                .limit(MOST_NAMED)
                .map(holder -> new Explanation.Holder(
                        holder.ref().namespace(),
                        title(cluster, holder.ref()),
                        holder.queue(),
                        Quantities.format(inquiry.resource(), holder.amount()),
                        holder.kept(),
                        holder.expectedEnd() == null ? "" : Wire.time(holder.expectedEnd()),
                        holder.hold() == null ? "" : holder.hold().cause(),
                        holder.hold() == null ? "" : Wire.time(holder.hold().end())))
                .toList();
    }

    private static String expectedStart(Subject subject) {
        return subject.group() == null ? "" : subject.group().annotation(Keys.ESTIMATED_START);
    }

    /** Of the work that has this group, or else of this pod. */
    private static String title(Snapshot cluster, ObjectRef ref) {
        String key = Item.key(ref.namespace(), ref.name());
        return cluster.find(PodGroup.class, key)
                .map(group -> Work.idOf(group).split(" ", 2)[1])
                .orElse((cluster.find(Pod.class, key).isPresent() ? "pod/" : "podgroup/") + ref.name());
    }

    static String name(Snapshot cluster, Subject subject, ObjectRef ref) {
        return relative(subject, ref.namespace(), title(cluster, ref));
    }

    static String relative(Subject subject, String namespace, String title) {
        return namespace.equals(subject.item().namespace()) ? title : title + " in " + namespace;
    }
}
