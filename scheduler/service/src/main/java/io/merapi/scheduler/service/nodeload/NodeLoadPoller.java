package io.merapi.scheduler.service.nodeload;

import static java.util.Objects.requireNonNullElse;

import io.merapi.client.transport.ApiServerClient;
import io.merapi.scheduler.config.NodeMetricsSettings;
import io.merapi.scheduler.facts.NodeLoad;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls a monitoring system for the load of every node, on a thread of its own. A poll that fails delivers nothing.
 */
public final class NodeLoadPoller implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeLoadPoller.class);

    private final Vertx vertx;
    private final ApiServerClient server;
    private final Consumer<Map<String, NodeLoad>> consumer;
    private final CountDownLatch started = new CountDownLatch(1);
    private @Nullable NodeMetricsSettings source;
    private @Nullable Thread thread;

    /** The consumer gets the result of each poll, by node name. It must not block. */
    public NodeLoadPoller(Vertx vertx, ApiServerClient server, Consumer<Map<String, NodeLoad>> consumer) {
        this.vertx = vertx;
        this.server = server;
        this.consumer = consumer;
    }

    /**
     * Call this on becoming the leader. A standby does not poll, because its last result would look fresh when it took
     * over.
     */
    public void start() {
        started.countDown();
    }

    /**
     * Switches to another source, or stops polling if it is null. Once this returns, nothing more is delivered from the
     * earlier source.
     */
    public synchronized void configure(@Nullable NodeMetricsSettings wanted) {
        if (Objects.equals(source, wanted)) {
            return;
        }
        if (thread != null) {
            thread.interrupt();
        }
        source = wanted;
        thread = wanted == null
                ? null
                : Thread.ofPlatform().daemon().name("load-poller").start(() -> run(wanted));
    }

    private void run(NodeMetricsSettings from) {
        try (var client = new MonitoringHttpClient(vertx, from)) {
            NodeLoadQuery query = switch (from.type()) {
                case PROMETHEUS -> new PrometheusQuery(client);
                case PROMETHEUS_ADAPTOR -> new CustomMetricsQuery(server);
                case ELASTICSEARCH -> new ElasticsearchQuery(client, from);
            };
            started.await();
            int failures = 0;
            while (true) {
                failures = poll(query, from, failures);
                Thread.sleep(from.interval());
            }
        } catch (InterruptedException e) {
            LOG.debug("The load of the nodes is no longer read from {}", from);
        }
    }

    /** Returns how many polls in a row have failed, including this one. */
    private int poll(NodeLoadQuery query, NodeMetricsSettings from, int failures) throws InterruptedException {
        try {
            Map<String, NodeLoad> loads = query.read();
            if (loads.isEmpty()) {
                throw new IOException("it has no figures for any node");
            }
            deliver(loads);
            if (failures > 0) {
                LOG.info("The load of the nodes can be read from {} again", from);
            }
            return 0;
        } catch (IOException | RuntimeException e) {
            if (Integer.bitCount(failures + 1) == 1) {
                LOG.warn(
                        "Cannot read the load of the nodes from {}, and will keep trying: {}",
                        from,
                        requireNonNullElse(e.getMessage(), e.toString()));
            }
            return failures + 1;
        }
    }

    private synchronized void deliver(Map<String, NodeLoad> loads) {
        if (Thread.currentThread().equals(thread)) {
            consumer.accept(loads);
        }
    }

    @Override
    public void close() {
        configure(null);
    }
}
