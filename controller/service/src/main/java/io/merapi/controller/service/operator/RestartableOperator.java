package io.merapi.controller.service.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.merapi.api.VolcanoResource;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs some reconcilers in an Operator of the Operator SDK. Their state lives in the wiring, so when an informer fails,
 * the Operator and its client are simply replaced. One thread calls all its methods.
 */
public final class RestartableOperator implements AutoCloseable {
    private final InformerClientFactory clients;
    private final int threads;
    private final List<ReconcilerRegistration<?>> reconcilers;
    private @Nullable Operator operator;
    private @Nullable KubernetesClient client;
    private volatile @Nullable String informerFailure;

    public RestartableOperator(
            InformerClientFactory clients, int threads, List<ReconcilerRegistration<?>> reconcilers) {
        this.clients = clients;
        this.threads = threads;
        this.reconcilers = reconcilers;
    }

    /** Returns once the informers have their first lists, and throws if they cannot get them. */
    public void restart() {
        close();
        KubernetesClient newClient = clients.create(reconcilers.stream()
                .<Class<? extends VolcanoResource<?, ?>>>map(
                        each -> each.controller().kind())
                .toList());
        client = newClient;
        var next = new Operator(service -> service.withKubernetesClient(newClient)
                .withCloseClientOnStop(false)
                .withConcurrentReconciliationThreads(threads)
                .withReconciliationTerminationTimeout(Duration.ofSeconds(1))
                // The SDK's ConfigurationService allows 2 minutes by default, which a large cluster can exceed.
                .withCacheSyncTimeout(Duration.ofMinutes(30))
                .withResourceCloner(new NoCopyCloner())
                // The default handler in the SDK's ConfigurationService calls System.exit. That is by design, so this
                // override stays.
                .withInformerStoppedHandler((_, cause) -> {
                    if (cause != null) {
                        informerFailure = "an informer stopped: " + cause;
                    }
                }));
        reconcilers.forEach(each -> each.registerWith(next));
        informerFailure = null;
        operator = next;
        next.start();
        setCachesSynced(true);
    }

    /** Why the Operator should be restarted, if it should. To be called about once a second. */
    public Optional<String> check(Instant now) {
        return Optional.ofNullable(informerFailure)
                .or(() -> reconcilers.stream()
                        .flatMap(each -> each.events().watchdog().check(now).stream())
                        .findFirst());
    }

    private void setCachesSynced(boolean synced) {
        reconcilers.forEach(each -> each.controller().onCacheSynced(synced));
    }

    @Override
    public void close() {
        // This comes first, because the cache of a stopped informer looks empty.
        setCachesSynced(false);
        Optional.ofNullable(operator).ifPresent(Operator::stop);
        Optional.ofNullable(client).ifPresent(KubernetesClient::close);
        operator = null;
        client = null;
    }

    /**
     * The controllers never modify a cached resource, and copying every pod template for every reconciliation is
     * costly.
     */
    private static final class NoCopyCloner implements Cloner {
        @Override
        public <R extends HasMetadata> R clone(R object) {
            return object;
        }
    }
}
