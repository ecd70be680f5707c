package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Gives a batch of cases first to kube-scheduler and then to Merapi. Each scheduler is started only after all objects
 * of the batch exist and have settled, so neither decides on partial information.
 */
final class SchedulerComparison implements AutoCloseable {
    /** Runs kube-scheduler in place of Merapi. Any disagreement is then a bug in this test. */
    private static final boolean SELF_CHECK = Boolean.getBoolean("differential.selfCheck");

    private final Cluster cluster;
    private final String featureGates;
    private final Vertx vertx = Vertx.vertx(new VertxOptions()
            .setEventLoopPoolSize(1)
            .setFileSystemOptions(
                    new FileSystemOptions().setClassPathResolvingEnabled(false).setFileCachingEnabled(false)));
    private final CaseApiClient api;
    private final FeasibleNodesRecorder recorder;
    private final FakeCsiProvisioner provisioner;

    /** The feature gates are for kube-scheduler, and may be empty. */
    SchedulerComparison(Cluster cluster, String featureGates) {
        this.featureGates = featureGates;
        this.cluster = cluster;
        this.api = new CaseApiClient(vertx, cluster.sandbox());
        this.recorder = new FeasibleNodesRecorder(vertx, cluster.sandbox().dir(), api);
        this.provisioner = new FakeCsiProvisioner(api);
    }

    List<CaseOutcome> run(List<GeneratedCase> batch) throws IOException {
        api.clear();
        api.install(batch.stream().flatMap(each -> each.objects().stream()).toList());
        Map<String, FeasibleNodesRecorder.FeasibleNodes> feasibleByPod = recorder.recordAll(featureGates);
        if (SELF_CHECK) {
            try (var _ = new KubeSchedulerProcess(
                    cluster.sandbox().dir(), featureGates, "profiles: [{schedulerName: volcano}]")) {
                return awaitOutcomes(batch, feasibleByPod);
            }
        }
        cluster.start(Component.SCHEDULER);
        try {
            return awaitOutcomes(batch, feasibleByPod);
        } finally {
            cluster.kill(Component.SCHEDULER);
        }
    }

    /** Waits for Merapi's decisions. A pod that has none at the timeout counts as a disagreement. */
    private List<CaseOutcome> awaitOutcomes(
            List<GeneratedCase> batch, Map<String, FeasibleNodesRecorder.FeasibleNodes> feasibleByPod) {
        Await.isTrueWithin(Cluster.TIMEOUT, CaseApiClient.POLL_INTERVAL, () -> {
            provisioner.provisionPendingClaims();
            return api.unboundPods().stream()
                    .filter(pod -> !pod.at("/spec/schedulerName").asText().equals(GeneratedCase.VARIANT_SCHEDULER))
                    .allMatch(pod -> PodSchedulingStatus.of(pod)
                            .isUnschedulableAfter(feasibleByPod.get(CaseBuilder.nameOf(pod))));
        });
        Map<String, JsonNode> pods = api.byName(ObjectKind.POD, CaseBuilder.CASE);
        return batch.stream()
                .map(each -> new CaseOutcome(
                        each,
                        feasibleByPod.get(each.name()),
                        feasibleByPod.get(each.variantName()),
                        PodSchedulingStatus.of(pods.get(each.name()))))
                .toList();
    }

    @Override
    public void close() {
        try {
            api.close();
        } finally {
            vertx.close();
        }
    }
}
