package io.merapi.controller.core.jobowner;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Owners;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.controller.core.jobtemplate.JobTemplatePlanner;
import java.util.ArrayList;
import java.util.List;

/** The keys under which jobs are found by the objects that they came from. */
public final class JobOwnerKeys {
    private JobOwnerKeys() {}

    public static List<String> ofJob(Job job) {
        ObjectMeta metadata = job.getMetadata();
        var keys = new ArrayList<String>();
        Owners.controllerOf(metadata, CronJob.class)
                .or(() -> Owners.controllerOf(metadata, JobFlow.class))
                .ifPresent(owner -> keys.add(owner.namespace() + "/" + owner.uid()));
        String template = metadata.getAnnotations().get(JobTemplatePlanner.CREATED_BY);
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

    public static String ofTemplate(String namespace, String name) {
        return namespace + "/" + createdByValue(namespace, name);
    }

    /** How a job names the flow or the template that it came from. */
    public static String createdByValue(String namespace, String name) {
        return namespace + "." + name;
    }
}
