package io.merapi.admission.service;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.runtime.NativeReflectionFeature;
import java.util.List;

/**
 * Registers the types that Jackson reads or writes for reflection in the native image. application.properties refers to
 * it.
 */
public final class NativeTypes extends NativeReflectionFeature {
    @Override
    protected List<Class<?>> roots() {
        return List.of(
                Job.class,
                PodGroup.class,
                Queue.class,
                QueuePolicy.class,
                PriorityClass.class,
                CronJob.class,
                JobFlow.class,
                HyperNode.class,
                NodeReservation.class,
                GpuKind.class,
                GpuRequestAnnotation.class,
                Node.class,
                Namespace.class,
                PodTemplate.class,
                Secret.class,
                MutatingWebhookConfiguration.class,
                ValidatingWebhookConfiguration.class);
    }
}
