package io.merapi.cli;

import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.node.v1.RuntimeClass;
import io.fabric8.kubernetes.client.utils.OpenIDConnectionUtils;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.cli.dashboard.ConnectionStatus;
import io.merapi.cli.dashboard.JobDetail;
import io.merapi.cli.dashboard.NodePanels;
import io.merapi.cli.dashboard.PageData;
import io.merapi.cli.dashboard.UsageRoute;
import io.merapi.cli.dashboard.WhyRoute;
import io.merapi.cli.doctor.InstallationChecks;
import io.merapi.cli.nodes.NodeReservationSummary;
import io.merapi.cli.objects.HistorySummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.queues.FairShareStanding;
import io.merapi.cli.queues.PolicySummary;
import io.merapi.cli.simulate.SimulationResult;
import io.merapi.cli.usage.UsageReport;
import io.merapi.cli.why.WaitExplanation;
import io.merapi.cli.why.WorkloadOverview;
import io.merapi.client.runtime.NativeReflectionFeature;
import java.util.List;
import java.util.stream.Stream;

/**
 * Registers the types that Jackson reads or writes with the native build. native-image.properties names this class.
 */
public final class NativeTypes extends NativeReflectionFeature {
    @Override
    protected List<Class<?>> roots() {
        return Stream.concat(
                        SchedulingKinds.ALL.stream(),
                        Stream.of(
                                PodTemplateSpec.class,
                                PartialPod.class,
                                DaemonSet.class,
                                Deployment.class,
                                ReplicaSet.class,
                                StatefulSet.class,
                                io.fabric8.kubernetes.api.model.batch.v1.Job.class,
                                RuntimeClass.class,
                                JobFlow.class,
                                JobTemplate.class,
                                io.merapi.api.bus.Command.class,
                                TaskShapes.class,
                                GpuRequestAnnotation.class,
                                WaitExplanation.class,
                                WorkloadOverview.class,
                                HistorySummary.class,
                                SimulationResult.class,
                                UsageReport.class,
                                PolicySummary.class,
                                FairShareStanding.class,
                                NodeReservationSummary.class,
                                PageData.class,
                                NodePanels.class,
                                JobDetail.class,
                                UsageRoute.Answer.class,
                                WhyRoute.Answer.class,
                                ConnectionStatus.class,
                                InstallationChecks.Finding.class,
                                OpenIDConnectionUtils.OpenIdConfiguration.class,
                                OpenIDConnectionUtils.OAuthToken.class))
                .<Class<?>>map(type -> type)
                .toList();
    }
}
