package io.merapi.cli.actions;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.apiserver.WorkloadFinder;
import io.merapi.cli.create.ManualRun;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Predicate;

/** Finds the vcjobs and JobFlows that the user names, makes a request of each, and waits for the controller. */
final class ActionTargets {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private final ClusterOptions cluster;
    private final Function<OtherWorkload, String> adviceForOthers;
    private Instant deadline = Instant.MIN;

    /** {@code adviceForOthers} says what to do instead for a workload of any other kind. */
    ActionTargets(ClusterOptions cluster, Function<OtherWorkload, String> adviceForOthers) {
        this.cluster = cluster;
        this.adviceForOthers = adviceForOthers;
    }

    /**
     * Returns the exit code. {@code request} returns what reports its result, which runs once all requests are made. As
     * in kubectl, an error for one name does not stop the others.
     */
    int forEach(List<String> names, Function<StoredObject, Runnable> request) {
        var reports = new ArrayList<Runnable>();
        boolean succeeded = true;
        for (String name : names) {
            succeeded &= succeeds(() -> reports.add(request.apply(find(name))));
        }
        deadline = Instant.now().plus(TIMEOUT);
        for (Runnable report : reports) {
            succeeded &= succeeds(report);
        }
        return succeeded ? 0 : 1;
    }

    private boolean succeeds(Runnable step) {
        try {
            step.run();
            return true;
        } catch (CommandException e) {
            cluster.terminal().errorLine("error: " + e.getMessage());
            return false;
        }
    }

    /** A JobFlow or CronJob may have no job through which to find it, so the kinds that we own are asked for first. */
    private StoredObject find(String text) {
        String name = NamedWorkload.nameIn(text);
        String namespace = cluster.namespace();
        var finder = new WorkloadFinder(cluster.api());
        // job/NAME may also mean a Job of Kubernetes, and is refused if there are both.
        boolean mayBeBatchJob =
                text.contains("/") && NamedWorkload.allowsKindOf(text, new WorkloadRef("batch", "Job", name));
        if (!mayBeBatchJob && NamedWorkload.allowsKindOf(text, WorkloadRef.vcjob(name))) {
            Optional<StoredObject> job = cluster.api().find(Job.class, namespace, name);
            if (job.isPresent()) {
                return job.get();
            }
        }
        if (NamedWorkload.allowsKindOf(text, WorkloadRef.jobFlow(name))) {
            Optional<StoredObject> flow = cluster.api().find(JobFlow.class, namespace, name);
            if (flow.isPresent()) {
                // Fails if a bare name is another workload's too.
                finder.search(namespace, text);
                return flow.get();
            }
        }
        WorkloadRef cronJob = ManualRun.ref(name);
        if (NamedWorkload.allowsKindOf(text, cronJob)
                && cluster.api().find(CronJob.class, namespace, name).isPresent()) {
            throw new CommandException(adviceForOthers.apply(new OtherWorkload(cronJob, cronJob, false)));
        }
        NamedWorkload workload = finder.find(namespace, text);
        if (workload.ref().isVcjob()) {
            return cluster.api().get(Job.class, namespace, name);
        }
        throw new CommandException(adviceForOthers.apply(OtherWorkload.of(workload)));
    }

    void annotate(StoredObject target, ObjectNode annotations) {
        ObjectNode patch = Json.object();
        patch.withObjectProperty("metadata").set("annotations", annotations);
        cluster.api().patch(target, patch);
    }

    /** Returns the target once it is {@code done} or has been deleted, or empty if the time is up before that. */
    Optional<StoredObject> await(StoredObject target, Predicate<StoredObject> done) {
        while (true) {
            Optional<StoredObject> current = cluster.api()
                    .find(target.kind(), target.namespace(), target.name())
                    .filter(found -> found.uid().equals(target.uid()));
            if (current.isEmpty() || done.test(current.get())) {
                return Optional.of(current.orElse(target));
            }
            if (Instant.now().isAfter(deadline)) {
                return Optional.empty();
            }
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
    }

    static String nameOf(StoredObject target) {
        return (target.kind() == Job.class ? WorkloadRef.vcjob(target.name()) : WorkloadRef.jobFlow(target.name()))
                .toString();
    }

    static String phaseOf(StoredObject target) {
        String phase = target.text("/status/state/phase");
        return phase.isEmpty() ? "Pending" : phase;
    }
}
