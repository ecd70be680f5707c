package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.core.cronjob.CronJobPlanner;
import io.merapi.controller.core.jobflow.JobFlowPlanner;
import io.merapi.controller.core.jobowner.JobOwnerKeys;
import io.merapi.controller.core.jobtemplate.JobTemplatePlanner;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** CronJobs, JobFlows and JobTemplates. A cluster that lacks their CRDs loses nothing but them. */
final class JobMakers implements AutoCloseable {
    private final Parents<CronJob> crons;
    private final Parents<JobFlow> flows;
    private final Parents<JobTemplate> templates;
    private final Map<Class<?>, Watch<?>> watches = new ConcurrentHashMap<>();

    /** @param jobs finds jobs by their {@link JobOwnerKeys} */
    JobMakers(Outbox outbox, Function<String, List<Job>> jobs) {
        this.crons = new Parents<>(CronJob.class, outbox, jobs, CronJobPlanner::plan);
        var known = new Parents<JobTemplate>(
                JobTemplate.class, outbox, jobs, (template, made, _) -> JobTemplatePlanner.plan(template, made));
        this.templates = known;
        this.flows = new Parents<>(
                JobFlow.class,
                outbox,
                jobs,
                (flow, made, now) -> JobFlowPlanner.plan(
                        flow,
                        made,
                        name -> known.find(
                                JobOwnerKeys.ofTemplate(flow.getMetadata().getNamespace(), name)),
                        now));
    }

    void start(ApiServerClient server) {
        watches.put(CronJob.class, Watch.optional(server, CronJob.class, crons));
        watches.put(JobFlow.class, Watch.optional(server, JobFlow.class, flows));
        watches.put(JobTemplate.class, Watch.optional(server, JobTemplate.class, new WatchListener<>() {
            @Override
            public void changed(JobTemplate template) {
                boolean fresh = templates
                        .find(JobOwnerKeys.ofOwner(template))
                        .filter(before -> Objects.equals(before.getSpec(), template.getSpec()))
                        .isEmpty();
                templates.changed(template);
                flows.wakeAll(flow -> fresh
                        && flow.getMetadata()
                                .getNamespace()
                                .equals(template.getMetadata().getNamespace()));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable JobTemplate last) {
                templates.deleted(ref, last);
            }
        }));
    }

    void jobChanged(Job job) {
        JobOwnerKeys.ofJob(job).forEach(key -> all().forEach(kind -> kind.wake(key)));
    }

    /** Whether the object that made a job has yet to note its end. Takes no lock. */
    boolean awaits(Job job) {
        return JobOwnerKeys.ofJob(job).stream()
                        .anyMatch(key -> crons.find(key)
                                        .filter(cron -> CronJobPlanner.awaitsResultOf(cron, job))
                                        .isPresent()
                                || flows.find(key)
                                        .filter(flow -> JobFlowPlanner.awaitsResultOf(flow, job))
                                        .isPresent())
                || mayBeUnlisted(CronJob.class, job)
                || mayBeUnlisted(JobFlow.class, job);
    }

    private boolean mayBeUnlisted(Class<? extends HasMetadata> kind, Job job) {
        Watch<?> watch = watches.get(kind);
        return Owners.controllerOf(job.getMetadata(), kind).isPresent() && (watch == null || !watch.synced());
    }

    void setRunning(boolean running) {
        all().forEach(kind -> kind.setRunning(running));
    }

    /** Says whether any write was not shown by a watch in time. */
    boolean sweep(Instant now) {
        return all().stream().mapToInt(kind -> kind.sweep(now).size()).sum() > 0;
    }

    void reconnect() {
        watches.values().forEach(Watch::reconnect);
    }

    private List<Parents<?>> all() {
        return List.of(crons, flows, templates);
    }

    @Override
    public void close() {
        watches.values().forEach(Watch::close);
    }
}
