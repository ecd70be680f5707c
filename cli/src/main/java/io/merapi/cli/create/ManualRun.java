package io.merapi.cli.create;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Users;
import io.merapi.api.batch.ConcurrencyPolicy;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.CronRuns;
import io.merapi.api.batch.Job;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * A run of a CronJob that a user starts. The user creates the job, so admission checks it as any other, and it counts
 * under that user and not under the CronJob's.
 */
public final class ManualRun {
    private static final Set<String> KINDS = Set.of("cronjob", "cronjobs", "cronvj", "cronvcjob");

    private ManualRun() {}

    /** {@code given} is NAME or KIND/NAME. */
    public static StoredObject findCronJob(ClusterOptions cluster, String given) {
        String[] parts = given.split("/", 2);
        String kind = parts[0].toLowerCase(Locale.ROOT).replaceFirst("\\.(v1alpha1\\.)?batch\\.volcano\\.sh$", "");
        if (parts.length == 2 && !KINDS.contains(kind)) {
            throw new CommandException(given + " is not a CronJob of batch.volcano.sh; give one as cronjob/NAME");
        }
        String name = parts[parts.length - 1];
        StoredObject cronJob = cluster.api()
                .find(CronJob.class, cluster.namespace(), name)
                .orElseThrow(() -> new CommandException("namespace " + cluster.namespace()
                        + " has no CronJob of batch.volcano.sh named " + name
                        + "; to run one of Kubernetes' own, use kubectl create job NAME --from=cronjob/" + name));
        if (cronJob.isTerminating()) {
            throw new CommandException("cronvj/" + name + " is being deleted");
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
