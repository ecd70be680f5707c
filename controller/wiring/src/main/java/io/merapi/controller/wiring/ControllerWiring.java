package io.merapi.controller.wiring;

import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.wiring.autogroup.AutoGroupController;
import io.merapi.controller.wiring.autogroup.AutoGroupWatches;
import io.merapi.controller.wiring.bootstrap.DeclaredObjectsController;
import io.merapi.controller.wiring.command.CommandDispatcher;
import io.merapi.controller.wiring.cronjob.CronJobController;
import io.merapi.controller.wiring.hypernode.HyperNodeController;
import io.merapi.controller.wiring.integrations.OperatorPodGroupWarnings;
import io.merapi.controller.wiring.job.JobController;
import io.merapi.controller.wiring.jobflow.JobFlowController;
import io.merapi.controller.wiring.jobowner.JobOwnerNotifier;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import io.merapi.controller.wiring.jobtemplate.JobTemplateController;
import io.merapi.controller.wiring.queue.QueueController;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds every controller and connects them to each other. A host runs it in four steps:
 *
 * <ol>
 *   <li>Start {@link #watches} and {@link #backgroundWatches}.
 *   <li>Call {@link #start} once the former have their first lists and this replica leads.
 *   <li>Run an informer and a work queue for each of {@link #controllers}. In the service, the Operator SDK does that.
 *   <li>Call {@link #sweep} every {@link #SWEEP_INTERVAL}.
 * </ol>
 */
public final class ControllerWiring {
    public static final Duration SWEEP_INTERVAL = Duration.ofSeconds(10);

    private final JobsByOwnerIndex jobsByOwner;
    private final JobController jobs;
    private final QueueController queues;
    private final CronJobController cronJobs;
    private final JobFlowController jobFlows;
    private final JobTemplateController jobTemplates;
    private final HyperNodeController hyperNodes;
    private final AutoGroupController autoGroups;
    private final CommandDispatcher commands;
    private final DeclaredObjectsController declaredObjects;
    private final SharedWatches sharedWatches;
    private final List<WatchSpec<?>> watches;

    public ControllerWiring(ControllerSettings settings, ControllerEnvironment host) {
        ControllerClock tasks = host.tasks();
        PrimaryCache.Factory caches = host.caches();
        var writes = new WriteSender(host.writes(), host.leading(), tasks);

        PrimaryCache<Job> jobCache = caches.of(Job.class);
        jobsByOwner = new JobsByOwnerIndex(jobCache);
        cronJobs = new CronJobController(caches.of(CronJob.class), jobsByOwner, writes, tasks);
        jobFlows = new JobFlowController(caches.of(JobFlow.class), jobsByOwner, writes, tasks);
        jobTemplates = new JobTemplateController(caches.of(JobTemplate.class), jobsByOwner, writes, tasks);

        var cluster = new ClusterFactsCache();
        jobs = new JobController(
                jobCache,
                cluster.lookups(
                        job -> cronJobs.awaitsResultOf(job) || jobFlows.awaitsResultOf(job), settings.schedulerNames()),
                new JobOwnerNotifier(jobsByOwner, List.of(cronJobs, jobFlows, jobTemplates)),
                writes,
                tasks,
                host.observer(),
                host.sshKeys());
        queues = new QueueController(caches.of(Queue.class), cluster.queues, writes, tasks);
        hyperNodes = new HyperNodeController(
                caches.of(HyperNode.class), settings.configMapRef(), host.startWatch(), writes, tasks);
        autoGroups = new AutoGroupController(settings.schedulerNames(), writes, tasks);
        declaredObjects = new DeclaredObjectsController(settings.configMapRef(), host.startWatch(), writes, tasks);
        commands = new CommandDispatcher(jobs, queues, writes, tasks);

        sharedWatches = new SharedWatches(
                cluster,
                jobs.secondaryEvents(),
                queues,
                autoGroups,
                new OperatorPodGroupWarnings(writes),
                commands,
                host.observer());
        watches = Stream.concat(
                        sharedWatches.all().stream(),
                        AutoGroupWatches.of(autoGroups, settings.schedulerNames(), settings.inheritOwnerAnnotations())
                                .stream())
                .toList();
    }

    /**
     * The watches that must have delivered their first lists before {@link #start}. A standby replica runs them too.
     */
    public List<WatchSpec<?>> watches() {
        return watches;
    }

    /** The watches that only JobFlows and HyperNodes need. Jobs do not wait for these. */
    public List<WatchSpec<?>> backgroundWatches() {
        return Stream.concat(Stream.of(jobFlows.templateWatch()), hyperNodes.watches().stream())
                .toList();
    }

    /** One for each kind that has a reconciler. A host may run only some of them. */
    public List<ResourceController<?>> controllers() {
        return List.of(jobs, queues, cronJobs, jobFlows, jobTemplates, hyperNodes);
    }

    /** Starts what no informer drives: HyperNode discovery, the chart's objects and automatic PodGroups. */
    public void start() {
        hyperNodes.start();
        declaredObjects.start();
        sharedWatches.startNotifyingJobs();
        autoGroups.start();
    }

    /**
     * Does the periodic cleanup of each controller. Returns true if a write was not seen back in time, which suggests a
     * dead connection, so the host should reconnect its watches.
     */
    public boolean sweep(Instant now) {
        boolean overdue = declaredObjects.sweep(now);
        overdue |= cronJobs.sweep(now);
        overdue |= jobFlows.sweep(now);
        overdue |= jobTemplates.sweep(now);
        commands.sweep(now);
        queues.sweep(now);
        overdue |= jobs.sweep(now);
        overdue |= autoGroups.sweep(now);
        overdue |= hyperNodes.sweep(now);
        return overdue;
    }

    public JobController jobs() {
        return jobs;
    }

    public QueueController queues() {
        return queues;
    }

    public CronJobController cronJobs() {
        return cronJobs;
    }

    public JobFlowController jobFlows() {
        return jobFlows;
    }

    public JobTemplateController jobTemplates() {
        return jobTemplates;
    }

    public HyperNodeController hyperNodes() {
        return hyperNodes;
    }

    public JobsByOwnerIndex jobsByOwner() {
        return jobsByOwner;
    }
}
