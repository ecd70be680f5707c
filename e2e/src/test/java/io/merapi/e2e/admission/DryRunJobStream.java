package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.KubeconfigFile;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Submits a Job as a dry run every 20 ms, which calls both the mutating and the validating webhook. Nothing is retried,
 * so every failure is recorded.
 */
final class DryRunJobStream implements AutoCloseable {
    private final Cluster cluster;
    private final KubernetesClient client;
    private final AtomicInteger sent = new AtomicInteger();
    private final List<String> failures = new CopyOnWriteArrayList<>();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

    DryRunJobStream(Cluster cluster) {
        this.cluster = cluster;
        Config config = KubeconfigFile.read(cluster.sandbox().dir().kubeconfig());
        config.setRequestRetryBackoffLimit(0);
        config.setNamespace(cluster.namespace());
        this.client = new KubernetesClientBuilder().withConfig(config).build();
        var _ = thread.scheduleWithFixedDelay(this::submit, 0, 20, TimeUnit.MILLISECONDS);
    }

    private void submit() {
        try {
            client.resource(YamlManifests.job("steady")).dryRun().create();
        } catch (RuntimeException e) {
            failures.add(e.getMessage());
        }
        sent.incrementAndGet();
    }

    /** Waits for 10 more submissions, and then asserts that none has failed. */
    void assertNoneFailed() {
        int enough = sent.get() + 10;
        cluster.eventually(() -> assertThat(sent).hasValueGreaterThan(enough));
        assertThat(failures).isEmpty();
    }

    @Override
    public void close() {
        thread.close();
        client.close();
    }
}
