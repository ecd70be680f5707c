package io.merapi.cli.create;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import io.merapi.api.batch.ConcurrencyPolicy;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.CronRuns;
import io.merapi.api.batch.Job;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;

/**
 * A run of a CronJob that a user starts. The user creates the job, so admission checks it as any other, and it counts
 * under that user and not under the CronJob's.
 */
public final class ManualRun {
    private ManualRun() {}

    public static WorkloadRef ref(String cronJob) {
        return new WorkloadRef(HasMetadata.getGroup(CronJob.class), HasMetadata.getKind(CronJob.class), cronJob);
    }

    /** {@code given} is NAME or KIND/NAME. */
    public static StoredObject findCronJob(ClusterOptions cluster, String given) {
        String name = NamedWorkload.nameIn(given);
        if (!NamedWorkload.allowsKindOf(given, ref(name))) {
            throw new CommandException(given + " is not a CronJob of batch.volcano.sh; give one as cronjob/NAME");
        }
        StoredObject cronJob = cluster.api()
                .find(CronJob.class, cluster.namespace(), name)
                .orElseThrow(() -> new CommandException("namespace " + cluster.namespace()
                        + " has no CronJob of batch.volcano.sh named " + name
                        + "; to run one of Kubernetes' own, use kubectl create job NAME --from=cronjob/" + name));
        if (cronJob.isTerminating()) {
            throw new CommandException(ref(name) + " is being deleted");
        }
        if (cronJob.text("/spec/concurrencyPolicy").equals(ConcurrencyPolicy.FORBID.wire())
                && !cronJob.text("/status/active/0/name").isEmpty()) {
            cluster.terminal()
                    .warn("vcjob/" + cronJob.text("/status/active/0/name")
                            + " has not ended; concurrencyPolicy Forbid does not hold back a run that you start");
        }
        return cronJob;
    }

    public static ObjectNode manifest(StoredObject cronJob, String name) {
        ObjectNode job = SchedulingKinds.newObject(Job.class, name);
        ObjectNode metadata = job.withObjectProperty("metadata");
        for (String field : List.of("labels", "annotations")) {
            if (cronJob.json().at("/spec/jobTemplate/metadata/" + field) instanceof ObjectNode values) {
                metadata.set(field, values.deepCopy());
            }
        }
        ObjectNode annotations = metadata.withObjectProperty("annotations").put(CronRuns.INSTANTIATE, CronRuns.MANUAL);
        annotations.remove(Users.ANNOTATIONS).remove(CronRuns.SCHEDULED_AT);
        if (!cronJob.annotation(Keys.QUEUE_CHOICE).isEmpty() && !annotations.has(Keys.QUEUE_CHOICE)) {
            annotations.put(Keys.QUEUE_CHOICE, cronJob.annotation(Keys.QUEUE_CHOICE));
        }
        // Without blockOwnerDeletion, for which some clusters require a right that the chart's roles do not give.
        metadata.putArray("ownerReferences")
                .addObject()
                .put("apiVersion", HasMetadata.getApiVersion(CronJob.class))
                .put("kind", HasMetadata.getKind(CronJob.class))
                .put("name", cronJob.name())
                .put("uid", cronJob.uid())
                .put("controller", true);
        if (cronJob.json().at("/spec/jobTemplate/spec") instanceof ObjectNode spec) {
            job.set("spec", spec.deepCopy());
        }
        return job;
    }
}
