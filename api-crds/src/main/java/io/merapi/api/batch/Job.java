package io.merapi.api.batch;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** A gang of pods in one or more tasks. */
@Group("batch.volcano.sh")
@Version("v1alpha1")
@ShortNames({"vcjob", "vj"})
public final class Job extends VolcanoResource<JobSpec, JobStatus> implements Namespaced {}
