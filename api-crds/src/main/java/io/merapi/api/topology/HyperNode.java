package io.merapi.api.topology;

import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;

/** A domain of the network topology, whose members are nodes or lower HyperNodes. */
@Group("topology.volcano.sh")
@Version("v1alpha1")
@ShortNames("hn")
public final class HyperNode extends VolcanoResource<HyperNodeSpec, HyperNodeStatus> {}
