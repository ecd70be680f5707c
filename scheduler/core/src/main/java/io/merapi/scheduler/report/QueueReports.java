package io.merapi.scheduler.report;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Quantities;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.decide.Round;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Queues;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What each queue has allocated, and warnings of a capability that is exceeded, guarantees that cannot be kept and shares that are not heeded. */
public final class QueueReports {
    private static final Duration SPACING = Duration.ofSeconds(1);

    private final Cluster cluster;
    private final Set<QueueAccount> due = new LinkedHashSet<>();
    private final Set<ObjectRef> unheeded = new HashSet<>();
    private final Set<ObjectRef> overCapability = new HashSet<>();
    private Set<String> overpromised = Set.of();

    public QueueReports(Cluster cluster) {
        this.cluster = cluster;
    }

    public void report(Round round) {
        Queues queues = cluster.queues();
        List<QueueAccount> touched = queues.takeTouched();
        if (!touched.isEmpty()) {
            due.addAll(touched);
            Optional.ofNullable(queues.named(Keys.ROOT_QUEUE)).ifPresent(due::add);
        }
        due.removeIf(queue -> !queue.equals(queues.named(queue.name())) || report(queue, round));
        warnOfGuarantees(round);
        for (QueueAccount queue : touched) {
            warnOfDeserved(queue, round);
            warnOfCapability(queue, round);
        }
    }

    /** When the first write that had to wait can go. */
    public Optional<Instant> next() {
        return due.stream().map(queue -> queue.reported().nextWrite(SPACING)).min(Comparator.naturalOrder());
    }

    private boolean report(QueueAccount queue, Round round) {
        Map<String, Long> allocated =
                new TreeMap<>(Map.of(Quantities.CPU, 0L, Quantities.MEMORY, 0L, Quantities.PODS, 0L));
        allocated.putAll(cluster.resources().named(cluster.queues().allocated(queue)));
        Map<String, Long> before = requireNonNullElse(queue.reported().expected(), Map.of());
        if (allocated.equals(before)) {
            return true;
        }
        if (queue.reported().nextWrite(SPACING).isAfter(round.now())) {
            return false;
        }
        var dropped = new TreeSet<>(before.keySet());
        dropped.addAll(queue.facts().allocated().keySet());
        dropped.removeAll(allocated.keySet());
        queue.reported().sent(allocated, round.now());
        round.add(new Effect.ReportQueue(queue.facts().ref(), allocated, dropped));
        return true;
    }

    /** A deserved that only repeats the guarantee, as Volcano demands, is not worth a warning. */
    private void warnOfDeserved(QueueAccount queue, Round round) {
        boolean unused = !queue.terms().deserved().isEmpty()
                && !queue.terms().deserved().equals(queue.terms().guarantee())
                && cluster.config().plugin(PluginSettings.Capacity.class).isEmpty();
        if (!unused) {
            unheeded.remove(queue.facts().ref());
        } else if (unheeded.add(queue.facts().ref())) {
            round.add(
                    new Effect.WarnQueue(
                            queue.facts().ref(),
                            "DeservedUnused",
                            "spec.deserved is unused, because the scheduler's configuration does not list the capacity plugin; shares go by spec.weight"));
        }
    }

    /** Once each time that it comes about. */
    private void warnOfCapability(QueueAccount queue, Round round) {
        OptionalInt over = queue.overCapability();
        if (over.isEmpty()) {
            overCapability.remove(queue.facts().ref());
        } else if (overCapability.add(queue.facts().ref())) {
            int resource = over.getAsInt();
            round.add(new Effect.WarnQueue(
                    queue.facts().ref(),
                    "OverCapability",
                    "its pods use "
                            + cluster.resources()
                                    .describe(resource, cluster.queues().allocated(queue))
                            + ", more than its capability of "
                            + cluster.resources()
                                    .describe(resource, queue.capability().getOrDefault(resource, 0L))
                            + "; it starts nothing until enough of them have ended"));
        }
    }

    private void warnOfGuarantees(Round round) {
        List<QueueAccount> top = cluster.queues().guaranteed().stream()
                .filter(queue -> queue.parent() == null)
                .toList();
        Amounts excess = top.stream()
                .map(QueueAccount::guarantee)
                .reduce(Amounts.NONE, Amounts::plus)
                .beyond(cluster.nodes().allocatable());
        Set<String> now = new HashSet<>();
        for (QueueAccount queue : top) {
            excess.present()
                    .filter(resource -> queue.guarantee().get(resource) > 0)
                    .findFirst()
                    .ifPresent(resource -> {
                        now.add(queue.name());
                        if (!overpromised.contains(queue.name())) {
                            round.add(new Effect.WarnQueue(
                                    queue.facts().ref(),
                                    "GuaranteesExceedCluster",
                                    "the queues together are guaranteed more "
                                            + cluster.resources().name(resource) + " than the nodes in service have"));
                        }
                    });
        }
        overpromised = now;
    }
}
