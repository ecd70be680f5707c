package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the vGPU device plugin's ConfigMap, and adds the resource names in it to the scheduler's configuration. The
 * configuration says which ConfigMap that is, so this watch is not among the fixed ones.
 */
final class VgpuConfigMapWatcher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(VgpuConfigMapWatcher.class);

    /** The scheduler may lack the right to read a ConfigMap of another name, and must start all the same. */
    private static final Duration FIRST_LIST_TIMEOUT = Duration.ofSeconds(10);

    private final ApiServerClient server;
    private final Consumer<Change> changes;
    private final CountDownLatch firstList = new CountDownLatch(1);
    private SchedulerConfig config = SchedulerConfigParser.builtIn();
    private @Nullable Watch<?> watch;

    VgpuConfigMapWatcher(ApiServerClient server, Consumer<Change> changes) {
        this.server = server;
        this.changes = changes;
    }

    /** Passes a new configuration on. The names in force stay until the ConfigMap that it names has been read. */
    synchronized void configure(SchedulerConfig next) {
        boolean moved = !next.vgpu().configMap().equals(config.vgpu().configMap());
        config = next.withVgpuResources(config.vgpuResources());
        changes.accept(new Change.ConfigLoaded(config));
        if (moved && watch != null) {
            start();
        }
    }

    synchronized void start() {
        close();
        ObjectRef configMap = config.vgpu().configMap();
        watch = Watch.start(
                server,
                WatchSpec.of(ConfigMap.class, new Listener(configMap)).named(configMap.namespace(), configMap.name()));
    }

    /** Under the wrong names, a vGPU pod would be bound like any other, without its cards. */
    void awaitFirstList() throws InterruptedException {
        if (!firstList.await(FIRST_LIST_TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            LOG.warn("The vGPU device plugin's ConfigMap has not been read yet, so the default resource names apply");
        }
    }

    @Override
    public synchronized void close() {
        if (watch != null) {
            watch.close();
        }
    }

    private synchronized void apply(ObjectRef configMap, String yaml) {
        try {
            VgpuResources resources = VgpuResources.parse(yaml);
            if (configMap.equals(config.vgpu().configMap()) && !resources.equals(config.vgpuResources())) {
                config = config.withVgpuResources(resources);
                changes.accept(new Change.ConfigLoaded(config));
                LOG.info("The vGPU resources are {}, by ConfigMap {}", resources.names(), configMap);
            }
        } catch (IllegalArgumentException e) {
            LOG.error(
                    "ConfigMap {}: {}. The vGPU resources keep their names",
                    configMap,
                    ObjectLog.oneLine(String.valueOf(e.getMessage())));
        }
    }

    private final class Listener implements WatchListener<ConfigMap> {
        private final ObjectRef configMap;
        private boolean everSeen;

        Listener(ObjectRef configMap) {
            this.configMap = configMap;
        }

        @Override
        public void changed(ConfigMap object) {
            everSeen = true;
            apply(configMap, WireValues.mapOrEmpty(object.getData()).getOrDefault(VgpuResources.CONFIG_KEY, ""));
        }

        /** The device plugins that run go on with the names that they have read, so the scheduler does too. */
        @Override
        public void deleted(ObjectRef ref, @Nullable ConfigMap last) {}

        @Override
        public void listed() {
            if (!everSeen) {
                apply(configMap, "");
            }
            firstList.countDown();
        }
    }
}
