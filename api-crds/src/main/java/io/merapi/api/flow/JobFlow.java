package io.merapi.api.flow;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** Steps that each run a job, once the steps before them have completed. */
@Group("flow.volcano.sh")
@Version("v1alpha1")
@ShortNames("jf")
public final class JobFlow extends VolcanoResource<JobFlowSpec, JobFlowStatus> implements Namespaced {}
