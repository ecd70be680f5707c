package io.merapi.api.scheduling;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** The unit of scheduling. It has no status subresource: clients write status through the object itself. */
@Group("scheduling.volcano.sh")
@Version("v1beta1")
@ShortNames({"pg", "podgroup-v1beta1"})
public final class PodGroup extends VolcanoResource<PodGroupSpec, PodGroupStatus> implements Namespaced {}
