package io.merapi.controller.service.operator;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.merapi.api.VolcanoResource;
import io.vertx.core.Vertx;
import java.util.List;

/** Creates the fabric8 clients that the Operator SDK's informers use. No write goes through them. */
public final class InformerClientFactory {
    /**
     * fabric8's ExponentialBackoffIntervalCalculator doubles this up to five times, so an informer is back at most 1.6
     * s after the API server. With the default of 1 s that takes 32 s. We know of no upstream issue; this can go if the
     * longest wait becomes a setting.
     */
    private static final int FIRST_RETRY_MILLIS = 50;

    private final HttpClient.Factory http;
    private final Config config;

    public InformerClientFactory(Vertx vertx, Config config) {
        this.http = new VertxHttpClientFactory(vertx);
        this.config = config;
        config.setWatchReconnectInterval(FIRST_RETRY_MILLIS);
        config.setRequestRetryBackoffInterval(FIRST_RETRY_MILLIS);
    }

    KubernetesClient create(List<Class<? extends VolcanoResource<?, ?>>> kinds) {
        var lenient = new SimpleModule();
        kinds.forEach(kind -> addLenientDeserializer(lenient, kind));
        // Without the search for kinds on the classpath, which a native executable cannot make.
        var serialization = new KubernetesSerialization(new ObjectMapper().registerModule(lenient), false);
        kinds.forEach(serialization::registerKubernetesResource);
        // A watch ends with a Status when its resourceVersion is too old. An informer that cannot read the Status asks
        // for that version for ever; https://github.com/fabric8io/kubernetes-client/issues/5692 reports the symptom.
        // This line can go if fabric8's KubernetesDeserializer comes to know Status without that search.
        serialization.registerKubernetesResource("v1", "Status", Status.class);
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(serialization)
                .withHttpClientFactory(http)
                .build();
    }

    private static <T extends VolcanoResource<?, ?>> void addLenientDeserializer(SimpleModule module, Class<T> kind) {
        module.addDeserializer(kind, new LenientDeserializer<>(kind));
    }
}
