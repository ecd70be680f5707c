package io.merapi.scheduler;

import io.merapi.scheduler.decide.Agenda;
import io.merapi.scheduler.decide.Allocator;
import io.merapi.scheduler.decide.Round;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.GangFailure;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.recovery.Decider;
import io.merapi.scheduler.report.GpuKindReports;
import io.merapi.scheduler.report.GroupReports;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.report.Overview;
import io.merapi.scheduler.report.PodReports;
import io.merapi.scheduler.report.QueueReports;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** One model, and the steps from its changes to a plan. */
final class SchedulingCycle implements Decider {
    private final Cluster cluster = new Cluster();
    private final Agenda agenda = new Agenda();
    private final QueueReports queueReports = new QueueReports(cluster);
    private Allocator allocator = new Allocator(cluster);

    @Override
    public Cluster model() {
        return cluster;
    }

    @Override
    public void apply(List<? extends Change> changes, Instant now) {
        if (cluster.apply(changes, now)) {
            allocator = new Allocator(cluster);
        }
    }

    @Override
    public Plan decide(Instant now) {
        agenda.due(now).forEach(cluster.gangs()::touch);
        var round = new Round(now, agenda);
        allocator.run(round);
        cluster.ledgers()
                .takeUndoing()
                .forEach(write ->
                        round.add(new Effect.WriteClaim(write, write.object().key(), "")));
        for (Gang gang : round.reviewed()) {
            GangFailure.handle(gang, () -> {
                GroupReports.report(gang, round);
                PodReports.report(gang, round);
            });
        }
        PodReports.recordCharges(cluster.charges(), round);
        PodReports.reportRejections(cluster.rejections(), round);
        queueReports.report(round);
        GpuKindReports.report(cluster.gpuKinds(), round);
        Optional<Instant> wakeAt = Stream.of(
                        agenda.next(), round.wakeAt(), queueReports.next().orElse(null))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
        return new Plan(round.effects(), wakeAt.orElse(null));
    }

    Overview overview() {
        return Overview.of(cluster, allocator.shares());
    }

    Optional<Inquiry> inquire(String namespace, String group) {
        return cluster.gangs().all().stream()
                .filter(gang ->
                        gang.namespace().equals(namespace) && gang.name().equals(group))
                .findFirst()
                .flatMap(allocator::inquire);
    }
}
