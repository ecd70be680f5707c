package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.DefaultKubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.kubernetes.client.impl.KubernetesClientImpl;
import io.javaoperatorsdk.operator.processing.event.rate.LinearRateLimiter;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.runtime.NativeReflectionFeature;
import io.merapi.controller.core.autogroup.ForeignPodGroupKinds;
import java.util.List;
import org.graalvm.nativeimage.hosted.RuntimeReflection;

/** Named in application.properties. */
public final class NativeTypes extends NativeReflectionFeature {
    @Override
    protected List<Class<?>> roots() {
        return List.of(
                PodSpec.class,
                Node.class,
                Job.class,
                PodGroup.class,
                Queue.class,
                QueuePolicy.class,
                Command.class,
                CronJob.class,
                JobFlow.class,
                JobTemplate.class,
                HyperNode.class,
                GpuKind.class,
                ForeignPodGroupKinds.CoschedulingPodGroup.class,
                ForeignPodGroupKinds.KubeBatchPodGroup.class,
                ForeignPodGroupKinds.KubeBatchV1alpha2PodGroup.class,
                ConfigMap.class,
                TaskShapes.class,
                GpuRequestAnnotation.class,
                PriorityClass.class,
                ReplicaSet.class,
                StatefulSet.class,
                DaemonSet.class,
                io.fabric8.kubernetes.api.model.batch.v1.Job.class,
                // For the Operator SDK's informers.
                DefaultKubernetesResourceList.class,
                ListOptions.class,
                Status.class,
                WatchEvent.class);
    }

    @Override
    public void beforeAnalysis(BeforeAnalysisAccess access) {
        super.beforeAnalysis(access);
        for (Class<?> madeByName : List.of(KubernetesClientImpl.class, GenericRetry.class, LinearRateLimiter.class)) {
            RuntimeReflection.register(madeByName);
            RuntimeReflection.register(madeByName.getDeclaredConstructors());
        }
    }
}
