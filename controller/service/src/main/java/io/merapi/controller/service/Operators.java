package io.merapi.controller.service;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.javaoperatorsdk.operator.api.config.ControllerConfigurationOverrider;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the reconcilers in the Operator SDK. They keep their state outside it, so the cure for any doubt about it is a new
 * operator on a new client.
 */
final class Operators implements AutoCloseable {
    private static final int THREADS = 4;
    private static final long LIST_PAGE = 500;

    /** fabric8 doubles it up to five times, so an informer is back at most 1.6 s after the API server. Its default gives 32 s. */
    private static final int FIRST_RETRY_MILLIS = 50;

    private final HttpClient.Factory http;
    private final Config config;
    private final JobReconciler jobs;
    private final QueueReconciler queues;
    private volatile @Nullable Operator operator;
    private volatile @Nullable KubernetesClient client;
    private volatile @Nullable String failure;

    Operators(Vertx vertx, Config config, JobReconciler jobs, QueueReconciler queues) {
        this.http = new VertxHttpClientFactory(vertx);
        this.config = config;
        this.jobs = jobs;
        this.queues = queues;
    }

    /** Returns once the informers have their first lists, and throws if they cannot get them. */
    void restart() {
        close();
        KubernetesClient connection = connect(http, config);
        client = connection;
        var next = new Operator(service -> service.withKubernetesClient(connection)
                .withCloseClientOnStop(false)
                .withConcurrentReconciliationThreads(THREADS)
                .withReconciliationTerminationTimeout(Duration.ofSeconds(1))
                .withCacheSyncTimeout(Duration.ofMinutes(30))
                .withResourceCloner(new NoCopies())
                // In place of the default, which exits.
                .withInformerStoppedHandler((_, cause) -> {
                    if (cause != null) {
                        failure = "an informer stopped: " + cause;
                    }
                }));
        next.register(jobs, Operators::configure);
        next.register(queues, Operators::configure);
        failure = null;
        operator = next;
        next.start();
    }

    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    static KubernetesClient connect(HttpClient.Factory http, Config config) {
        var lenient = new SimpleModule()
                .addDeserializer(Job.class, new LenientReader<>(Job.class))
                .addDeserializer(Queue.class, new LenientReader<>(Queue.class));
        var serialization = new KubernetesSerialization(new ObjectMapper().registerModule(lenient), false);
        serialization.registerKubernetesResource(Job.class);
        serialization.registerKubernetesResource(Queue.class);
        // A watch ends with a Status when its version is too old. An informer that cannot read it asks for that version
        // for ever.
        serialization.registerKubernetesResource("v1", "Status", Status.class);
        config.setWatchReconnectInterval(FIRST_RETRY_MILLIS);
        config.setRequestRetryBackoffInterval(FIRST_RETRY_MILLIS);
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(serialization)
                .withHttpClientFactory(http)
                .build();
    }

    private static void configure(ControllerConfigurationOverrider<?> controller) {
        controller
                // Our own status writes must come back to us.
                .withGenerationAware(false)
                // Without a limit the first list may come from a stale cache.
                .withInformerListLimit(LIST_PAGE)
                .withReconciliationMaxInterval(Duration.ofMinutes(10))
                .withRetry(new GenericRetry()
                        .setInitialInterval(200)
                        .setIntervalMultiplier(2)
                        .setMaxInterval(30_000)
                        .withoutMaxAttempts());
    }

    /** The reconcilers never modify what they are given, and a copy of every template for every pass is costly. */
    private static final class NoCopies implements Cloner {
        @Override
        public <R extends HasMetadata> R clone(R object) {
            return object;
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(operator).ifPresent(Operator::stop);
        Optional.ofNullable(client).ifPresent(KubernetesClient::close);
        operator = null;
        client = null;
    }
}
