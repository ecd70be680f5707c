package io.merapi.admission.service.cluster;

import io.merapi.admission.core.gpupod.GpuPodCache;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Watches the pods for the {@link GpuPodCache}. The watch starts with the first pod that has a choice of GPU kinds, so a
 * cluster without such pods never pays for it.
 */
@Singleton
final class GpuPodWatch {
    /** The first reviews wait this long for the list of pods. After that they go by the part that has arrived. */
    private static final Duration FIRST_LIST_TIMEOUT = Duration.ofSeconds(3);

    private final ApiServerClient server;
    private final GpuPodCache pods;
    private final CompletableFuture<Boolean> listed = new CompletableFuture<>();
    private @Nullable Watch<PartialPod> watch;

    GpuPodWatch(ApiServerClient server, NodeInventoryCache nodes) {
        this.server = server;
        this.pods = new GpuPodCache(nodes::offersDevices);
        pods.setComplete(false);
    }

    GpuPodCache pods(ReviewDeadline deadline) {
        start();
        var _ = deadline.await(listed);
        return pods;
    }

    private synchronized void start() {
        if (watch != null) {
            return;
        }
        var _ = listed.completeOnTimeout(false, FIRST_LIST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        watch = Watch.start(
                server,
                WatchSpec.pods(new WatchListener<>() {
                            @Override
                            public void changed(PartialPod pod) {
                                pods.update(pod);
                            }

                            @Override
                            public void deleted(ObjectRef ref, @Nullable PartialPod last) {
                                pods.remove(ref.uid());
                            }

                            @Override
                            public void listed() {
                                pods.setComplete(true);
                                listed.complete(true);
                            }
                        })
                        .withSelectors("", "status.phase!=Succeeded,status.phase!=Failed"));
    }

    @PreDestroy
    synchronized void close() {
        if (watch != null) {
            watch.close();
        }
    }
}
