package io.merapi.api.flow;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;
import io.merapi.api.batch.JobSpec;

/** The job of a flow's step. */
@Group("flow.volcano.sh")
@Version("v1alpha1")
@ShortNames("jt")
public final class JobTemplate extends VolcanoResource<JobSpec, JobTemplateStatus> implements Namespaced {}
