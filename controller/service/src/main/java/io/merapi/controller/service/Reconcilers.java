package io.merapi.controller.service;

import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.merapi.api.VolcanoResource;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.service.cronjob.CronJobReconciler;
import io.merapi.controller.service.hypernode.HyperNodeReconciler;
import io.merapi.controller.service.job.JobReconciler;
import io.merapi.controller.service.jobflow.JobFlowReconciler;
import io.merapi.controller.service.jobtemplate.JobTemplateReconciler;
import io.merapi.controller.service.operator.InformerClientFactory;
import io.merapi.controller.service.operator.OptionalCrdOperator;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.PrimaryEventSources;
import io.merapi.controller.service.operator.ReconcilerRegistration;
import io.merapi.controller.service.operator.RestartableOperator;
import io.merapi.controller.service.queue.QueueReconciler;
import io.merapi.controller.wiring.ControllerWiring;
import io.merapi.controller.wiring.runtime.ResourceController;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Lists the six reconcilers, and the Operators that run them. */
record Reconcilers(ControllerWiring wiring, PrimaryEventSources events, InformerClientFactory clients) {
    private static final int JOB_AND_QUEUE_THREADS = 4;

    /** The controller cannot work without these two kinds. */
    RestartableOperator required() {
        return new RestartableOperator(
                clients,
                JOB_AND_QUEUE_THREADS,
                List.of(
                        register(
                                wiring.jobs(), (jobs, source) -> new JobReconciler(jobs, wiring.jobsByOwner(), source)),
                        register(wiring.queues(), QueueReconciler::new)));
    }

    /** A cluster that lacks the CRD of one of these kinds loses only that kind. */
    List<OptionalCrdOperator> optional() {
        return Stream.<ReconcilerRegistration<?>>of(
                        register(wiring.cronJobs(), CronJobReconciler::new),
                        register(wiring.jobFlows(), JobFlowReconciler::new),
                        register(wiring.jobTemplates(), JobTemplateReconciler::new),
                        register(wiring.hyperNodes(), HyperNodeReconciler::new))
                .map(reconciler -> new OptionalCrdOperator(clients, reconciler))
                .toList();
    }

    /** The wiring's watches, and one more for the watchdog of the Job informer. The wiring watches Queues itself. */
    List<WatchSpec<?>> requiredWatches() {
        return withWatchdogs(wiring.watches(), List.of(events.watchdogWatch(Job.class)));
    }

    /** Likewise for the optional kinds, of which the wiring watches JobTemplates and HyperNodes itself. */
    List<WatchSpec<?>> backgroundWatches() {
        return withWatchdogs(
                wiring.backgroundWatches(),
                List.of(
                        events.watchdogWatch(CronJob.class).asOptional(),
                        events.watchdogWatch(JobFlow.class).asOptional()));
    }

    private List<WatchSpec<?>> withWatchdogs(List<WatchSpec<?>> ofWiring, List<WatchSpec<?>> extra) {
        return Stream.concat(ofWiring.stream().<WatchSpec<?>>map(events::withWatchdog), extra.stream())
                .toList();
    }

    private <P extends VolcanoResource<?, ?>, C extends ResourceController<P>> ReconcilerRegistration<P> register(
            C controller, BiFunction<C, PrimaryEventSource<P>, Reconciler<P>> newReconciler) {
        PrimaryEventSource<P> source = events.of(controller.kind());
        return new ReconcilerRegistration<>(newReconciler.apply(controller, source), controller, source);
    }
}
