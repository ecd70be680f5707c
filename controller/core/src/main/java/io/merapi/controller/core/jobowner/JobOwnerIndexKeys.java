package io.merapi.controller.core.jobowner;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Owners;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import java.util.ArrayList;
import java.util.List;

/** The index keys that connect a job with the CronJob, JobFlow or JobTemplate that it came from. */
public final class JobOwnerIndexKeys {
    /** The annotation by which a job names the JobTemplate that it was made from. */
    public static final String CREATED_BY_TEMPLATE = "volcano.sh/createdByJobTemplate";

    private JobOwnerIndexKeys() {}

    public static List<String> ofJob(Job job) {
        ObjectMeta metadata = job.getMetadata();
        var keys = new ArrayList<String>();
        Owners.controllerOf(metadata, CronJob.class)
                .or(() -> Owners.controllerOf(metadata, JobFlow.class))
                .ifPresent(owner -> keys.add(owner.namespace() + "/" + owner.uid()));
        String template = metadata.getAnnotations().get(CREATED_BY_TEMPLATE);
        if (template != null) {
            keys.add(metadata.getNamespace() + "/" + template);
        }
        return keys;
    }

    public static String ofOwner(HasMetadata owner) {
        ObjectMeta metadata = owner.getMetadata();
        return owner instanceof JobTemplate
                ? ofTemplate(metadata.getNamespace(), metadata.getName())
                : metadata.getNamespace() + "/" + metadata.getUid();
    }

    private static String ofTemplate(String namespace, String name) {
        return namespace + "/" + createdByValue(namespace, name);
    }

    /** The value of a job's createdByJobFlow or createdByJobTemplate annotation. */
    public static String createdByValue(String namespace, String name) {
        return namespace + "." + name;
    }
}
