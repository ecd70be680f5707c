package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.Access;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.simulate.Simulation;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tries remedies, each in a fresh simulation of the cluster, and searches for the mildest that starts the workload.
 */
final class RemedySimulator {
    /** Long enough for the scheduler's short delays to pass, and too short for a hold or a reservation to expire. */
    static final Duration SIMULATED_TIME = Duration.ofSeconds(15);

    private static final int MAX_COMBINED_REMEDIES = 64;
    /** Each can cost a request that asks for the user's rights. */
    private static final int MAX_CANDIDATES = 256;

    private final ClusterSnapshot cluster;
    private final ExplainedWorkload workload;
    private final BooleanSupplier timeIsUp;
    private final Viewer viewer;
    private final IdentityHashMap<ClusterSnapshot, Simulation> unchanged = new IdentityHashMap<>();
    private @Nullable ClusterSnapshot spreadCluster;
    private boolean timedOut;
    private boolean lackedRights;

    RemedySimulator(ClusterSnapshot cluster, ExplainedWorkload workload, BooleanSupplier timeIsUp, Viewer viewer) {
        this.viewer = viewer;
        this.cluster = cluster;
        this.workload = workload;
        this.timeIsUp = timeIsUp;
    }

    /** What the user should know of the search that found these suggestions. */
    List<String> notes(List<WaitExplanation.Suggestion> found) {
        if (timedOut) {
            return List.of("Not every change was tried; --search-for allows more time.");
        }
        if (!found.isEmpty()) {
            return List.of();
        }
        return List.of("None of the changes that were tried "
                + (viewer.pods() == Viewer.Pods.LISTED ? "would start it" : "is sure to start it") + " by itself."
                + (lackedRights ? " Those that you have no right to make were not tried." : ""));
    }

    boolean userHas(List<Access> rights) {
        boolean all = rights.stream().allMatch(viewer.may());
        lackedRights |= !all;
        return all;
    }

    boolean hasStarted(Simulation simulation) {
        ExplainedWorkload now = workload.currentIn(simulation);
        return workload.object().kind() == Pod.class
                ? !now.object().text("/spec/nodeName").isEmpty()
                : simulation.boundPodCount(workload.jobId()) > 0;
    }

    /** The simulation without any remedy, at its end. */
    Simulation unchanged(ClusterSnapshot start) {
        return unchanged.computeIfAbsent(
                start, _ -> new Simulation(start).runUntil(start.time().plus(SIMULATED_TIME)));
    }

    /** For a workload that starts without a remedy: whether that takes an eviction that is yet to come. */
    boolean needsDueEvictions() {
        return !unchanged(cluster).evictions().isEmpty()
                && tryIn(cluster, new Remedy("", List.of(), _ -> {})).isEmpty();
    }

    /** Empty unless the user may make this change, and the workload starts with it. */
    Optional<WaitExplanation.Suggestion> tryRemedy(Remedy remedy) {
        timedOut = timedOut || timeIsUp.getAsBoolean();
        if (timedOut || !userHas(remedy.needs())) {
            return Optional.empty();
        }
        return tryIn(cluster, remedy)
                .filter(_ -> viewer.pods() == Viewer.Pods.LISTED
                        || tryIn(spreadCluster(), remedy).isPresent());
    }

    /** An estimate does not know which nodes have the free room, so a change must also work if that room is scattered. */
    private ClusterSnapshot spreadCluster() {
        if (spreadCluster == null) {
            spreadCluster = EstimatedCluster.spread(cluster);
        }
        return spreadCluster;
    }

    private Optional<WaitExplanation.Suggestion> tryIn(ClusterSnapshot start, Remedy remedy) {
        Simulation simulation = new Simulation(start).settle();
        int unrelated = simulation.evictions().size();
        DueEvictions due = DueEvictions.in(unchanged(start));
        // Otherwise the room that these pods leave would count as the remedy's success.
        simulation.neverStop(pod ->
                due.includes(pod.key(), start.time().until(simulation.now()).toSeconds()));
        try {
            remedy.edit().accept(simulation);
        } catch (CommandException refused) {
            return Optional.empty();
        }
        simulation.runUntil(cluster.time().plus(SIMULATED_TIME));
        List<String> evicts = simulation.evictions().stream()
                .skip(unrelated)
                .filter(eviction -> eviction.pods().stream()
                        .map(pod -> StoredObject.key(eviction.namespace(), pod))
                        // A pod that does not run yet has no work to lose, though it may reach a short time limit.
                        .filter(key -> start.find(Pod.class, key)
                                .filter(StoredObject::occupiesNode)
                                .isPresent())
                        .anyMatch(key -> !due.includes(key, eviction.time())))
                .map(eviction ->
                        WaitExplainer.qualifyIfOtherNamespace(workload, eviction.namespace(), eviction.workload()))
                .distinct()
                .toList();
        return hasStarted(simulation)
                ? Optional.of(new WaitExplanation.Suggestion(remedy.description(), evicts, remedy.commands()))
                : Optional.empty();
    }

    Optional<WaitExplanation.Suggestion> firstThatWorks(Stream<Remedy> remedies) {
        return remedies.flatMap(remedy -> tryRemedy(remedy).stream()).findFirst();
    }

    /**
     * Finds by bisection the mildest remedy that works, among those numbered {@code mildest} to {@code harshest}.
     * Either may be the larger number.
     */
    Optional<WaitExplanation.Suggestion> mildestThatWorks(long mildest, long harshest, LongFunction<Remedy> remedy) {
        Optional<WaitExplanation.Suggestion> best = tryRemedy(remedy.apply(harshest));
        long works = harshest;
        long fails = mildest + (mildest > harshest ? 1 : -1);
        while (best.isPresent() && Math.abs(works - fails) > 1) {
            long middle = fails + (works - fails) / 2;
            Optional<WaitExplanation.Suggestion> outcome = tryRemedy(remedy.apply(middle));
            if (outcome.isPresent()) {
                best = outcome;
                works = middle;
            } else {
                fails = middle;
            }
        }
        return best;
    }

    /**
     * Finds a small set of the candidates that works: first the shortest prefix, and then that prefix without each
     * candidate that it does not need.
     */
    Optional<WaitExplanation.Suggestion> fewestThatWork(Stream<Remedy> candidates, UnaryOperator<String> describe) {
        List<Remedy> parts = candidates
                .limit(MAX_CANDIDATES)
                .filter(part -> userHas(part.needs()))
                .limit(MAX_COMBINED_REMEDIES)
                .toList();
        // If one part has no command, none is shown, because running only the others would not start the job.
        Function<List<Remedy>, Remedy> together = some -> {
            Remedy all = Remedy.combine(describe.apply(Remedy.joinDescriptions(some)), some);
            return some.stream().anyMatch(part -> part.commands().isEmpty())
                    ? new Remedy(all.description(), List.of(), all.edit(), all.needs())
                    : all;
        };
        Optional<WaitExplanation.Suggestion> best = parts.isEmpty()
                ? Optional.empty()
                : mildestThatWorks(1, parts.size(), count -> together.apply(parts.subList(0, (int) count)));
        if (best.isEmpty()) {
            return best;
        }
        String found = best.get().change();
        List<Remedy> needed = IntStream.rangeClosed(1, parts.size())
                .mapToObj(count -> parts.subList(0, count))
                .filter(some -> describe.apply(Remedy.joinDescriptions(some)).equals(found))
                .findFirst()
                .orElseThrow();
        for (Remedy part : needed.subList(0, needed.size() - 1)) {
            List<Remedy> fewer =
                    needed.stream().filter(other -> !other.equals(part)).toList();
            Optional<WaitExplanation.Suggestion> outcome = tryRemedy(together.apply(fewer));
            if (outcome.isPresent()) {
                needed = fewer;
                best = outcome;
            }
        }
        return best;
    }
}
