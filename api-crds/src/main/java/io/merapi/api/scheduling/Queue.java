package io.merapi.api.scheduling;

import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** A share of the cluster. */
@Group("scheduling.volcano.sh")
@Version("v1beta1")
@ShortNames({"q", "queue-v1beta1"})
public final class Queue extends VolcanoResource<QueueSpec, QueueStatus> {}
