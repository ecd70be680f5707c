package io.merapi.controller.service;

import io.javaoperatorsdk.operator.processing.event.rate.LinearRateLimiter;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.merapi.api.VolcanoResource;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueStatus;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.controller.core.ObservedPod;
import io.quarkus.runtime.annotations.RegisterForReflection;

/** What Jackson and the Operator SDK reach by reflection, which a native image must be told of. */
@RegisterForReflection(
        targets = {
            ObservedPod.class,
            VolcanoResource.class,
            Job.class,
            JobSpec.class,
            JobStatus.class,
            PodGroup.class,
            PodGroupSpec.class,
            PodGroupStatus.class,
            Queue.class,
            QueueSpec.class,
            QueueStatus.class,
            TaskShapes.class,
            TaskShapes.TaskShape.class,
            TaskShapes.Alternative.class
        },
        registerFullHierarchy = true)
final class NativeReflection {
    private NativeReflection() {}

    @RegisterForReflection(
            targets = {JobReconciler.class, QueueReconciler.class, GenericRetry.class, LinearRateLimiter.class})
    static final class OperatorSdk {}
}
