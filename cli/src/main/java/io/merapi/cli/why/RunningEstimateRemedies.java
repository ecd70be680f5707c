package io.merapi.cli.why;

import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.scheduler.facts.NodeReservationFacts;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Searches for the longest running estimate with which the job would start before a NodeReservation. */
record RunningEstimateRemedies(
        ClusterSnapshot cluster, RemedySimulator simulator, KubectlRemedyFactory kubectl, JobRemedies jobs) {
    /** Leaves the user time to run the command. */
    private static final Duration MARGIN = Duration.ofMinutes(5);

    private static final int MAX_TRIED = 8;

    Optional<WaitExplanation.Suggestion> endBeforeNodeReservation() {
        List<NodeReservationTerms> ahead = cluster.facts(NodeReservation.class, NodeReservationFacts.class)
                .flatMap(reservation -> Stream.ofNullable(reservation.spec().terms()))
                .filter(terms -> timeLeft(terms).isPositive())
                .sorted(Comparator.comparing(NodeReservationTerms::start))
                .limit(MAX_TRIED)
                .toList();
        // An estimate can also start a job by backfill, which has nothing to do with these reservations.
        return jobs.workload().status().message().contains("NodeReservation")
                ? simulator.firstThatWorks(ahead.reversed().stream().flatMap(terms -> remedy(terms).stream()))
                : Optional.empty();
    }

    private Duration timeLeft(NodeReservationTerms terms) {
        return Duration.between(cluster.time(), terms.start()).minus(MARGIN).truncatedTo(ChronoUnit.MINUTES);
    }

    private Optional<Remedy> remedy(NodeReservationTerms terms) {
        String estimate = GoDurations.format(timeLeft(terms)).replaceFirst("0s$", "");
        String change = "starts with a runningEstimate of " + estimate + ", if it can end before NodeReservation "
                + terms.name();
        return jobs.editable()
                .map(object -> kubectl.patch(
                        change,
                        object,
                        object.kind() == PodGroup.class
                                ? KubectlRemedyFactory.patchSetting(
                                        "/metadata/annotations", Map.of(Keys.RUNNING_ESTIMATE, estimate))
                                : KubectlRemedyFactory.patchSetting("/spec/runningEstimate", estimate)));
    }
}
