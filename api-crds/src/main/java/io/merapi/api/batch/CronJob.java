package io.merapi.api.batch;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** Makes a job at set times. */
@Group("batch.volcano.sh")
@Version("v1alpha1")
@ShortNames({"cronvcjob", "cronvj"})
public final class CronJob extends VolcanoResource<CronJobSpec, CronJobStatus> implements Namespaced {}
