package io.merapi.api.usage;

import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** One part of the usage history. {@link UsageRecordName} says which, and {@link RecordedUsage} reads it. */
@Group("merapi.io")
@Version("v1alpha1")
public final class UsageRecord extends CustomResource<UsageRecordSpec, Void> {}
