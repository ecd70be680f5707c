package io.merapi.api.nodereservation;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.merapi.api.GoDurations;
import io.merapi.api.Names;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import io.merapi.api.labels.SelectorSyntax;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The terms of a NodeReservation, or all that is wrong with it. The scheduler, admission and the command line read a
 * NodeReservation only through this, so they agree.
 *
 * @param terms null if there are faults
 */
public record ParsedNodeReservation(@Nullable NodeReservationTerms terms, List<Fault> faults) {
    private static final Duration DEFAULT_ASSUMED_RUN_TIME = Duration.ofHours(24);

    /** What is wrong with the field at a path. */
    public record Fault(String path, String message) {
        @Override
        public String toString() {
            return path + ": " + message;
        }
    }

    public static ParsedNodeReservation of(NodeReservation reservation) {
        NodeReservationSpec spec = reservation.getSpec();
        if (spec == null) {
            return new ParsedNodeReservation(
                    null, List.of(new Fault("spec", requireNonNullElse(reservation.decodeError(), "is required"))));
        }
        List<Fault> faults = new ArrayList<>();
        Selector nodes = selector(spec.nodeSelector(), faults);
        Instant start = Times.parse(spec.start());
        if (start == null) {
            faults.add(new Fault(
                    "spec.start", "must be a time with its zone, such as 2030-06-01T08:00:00Z" + not(spec.start())));
        }
        Duration duration = GoDurations.positive(spec.duration()).orElse(null);
        if (duration == null) {
            faults.add(new Fault("spec.duration", NodeReservationSpec.NOT_POSITIVE + not(spec.duration())));
        }
        List<String> queues = queues(spec.queues(), faults);
        Duration assumedRunTime = assumedRunTime(spec.assumedRunTime(), faults);
        if (start == null || duration == null || !faults.isEmpty()) {
            return new ParsedNodeReservation(null, List.copyOf(faults));
        }
        return new ParsedNodeReservation(
                new NodeReservationTerms(
                        WireValues.textOr(reservation.getMetadata().getName(), ""),
                        WireValues.timeOrEpoch(reservation.getMetadata().getCreationTimestamp()),
                        nodes,
                        start,
                        Times.clamp(start.plus(duration)),
                        queues,
                        assumedRunTime,
                        Boolean.TRUE.equals(spec.evictRunning())),
                List.of());
    }

    /** For an object that is not stored yet, and whose other fields may hold anything. */
    public static ParsedNodeReservation ofSpec(String name, JsonNode spec) {
        var reservation = new NodeReservation();
        reservation.getMetadata().setName(name);
        if (!spec.isMissingNode()) {
            reservation.decodeSpec(spec);
        }
        return of(reservation);
    }

    /** The faults as one message. */
    public String describeFaults() {
        return WireValues.truncate(faults.stream().map(Fault::toString).collect(Collectors.joining("; ")), 1000);
    }

    private static Selector selector(@Nullable LabelSelector written, List<Fault> faults) {
        if (written != null) {
            SelectorSyntax.check(
                    written, (path, message) -> faults.add(new Fault("spec.nodeSelector." + path, message)));
        }
        if (written == null || Selector.of(written).isEmpty()) {
            faults.add(new Fault("spec.nodeSelector", NodeReservationSpec.EMPTY_SELECTOR));
        }
        return Selector.of(written);
    }

    /** A blank name is a fault, since dropping it could turn a booking into a maintenance window. */
    private static List<String> queues(@Nullable List<String> written, List<Fault> faults) {
        List<String> names = written == null ? List.of() : written;
        if (names.size() > NodeReservationSpec.MAX_QUEUES) {
            faults.add(new Fault("spec.queues", "may name at most " + NodeReservationSpec.MAX_QUEUES + " queues"));
            return List.of();
        }
        for (int index = 0; index < names.size(); index++) {
            if (!Names.isSubdomain(WireValues.textOr(names.get(index), ""))) {
                faults.add(
                        new Fault("spec.queues[" + index + "]", "must be the name of a queue" + not(names.get(index))));
            }
        }
        return names.stream().distinct().toList();
    }

    private static Duration assumedRunTime(@Nullable String written, List<Fault> faults) {
        try {
            Duration parsed = written == null ? DEFAULT_ASSUMED_RUN_TIME : GoDurations.parse(written);
            if (parsed.isNegative()) {
                faults.add(new Fault("spec.assumedRunTime", NodeReservationSpec.NOT_A_DURATION + not(written)));
            }
            return parsed;
        } catch (IllegalArgumentException e) {
            faults.add(new Fault("spec.assumedRunTime", NodeReservationSpec.NOT_A_DURATION + not(written)));
            return Duration.ZERO;
        }
    }

    private static String not(@Nullable String written) {
        return written == null ? "" : ", not " + WireValues.quote(written);
    }
}
