package io.merapi.api.gpu;

import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** A model of accelerator, which a task can request without naming its vendor. */
@Group("merapi.io")
@Version("v1alpha1")
public final class GpuKind extends CustomResource<GpuKindSpec, GpuKindStatus> {}
