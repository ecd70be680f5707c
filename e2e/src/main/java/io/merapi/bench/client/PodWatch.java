package io.merapi.bench.client;

import com.google.protobuf.ByteString;
import io.merapi.api.Json;
import io.merapi.sandbox.host.SandboxException;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Records when pods become bound or unschedulable. Every system is timed through this same watch. */
public final class PodWatch implements AutoCloseable {
    public enum TargetState {
        BOUND,
        /** Not bound, and with a PodScheduled=False condition that has a message. */
        MARKED
    }

    /** Completes with the {@link System#nanoTime} at which its last pod was seen. */
    public static final class PodsFuture extends CompletableFuture<Long> {
        private final Set<String> seen = ConcurrentHashMap.newKeySet();
        private final TargetState targetState;
        private final String prefix;
        private final int pods;

        private PodsFuture(TargetState targetState, String prefix, int pods) {
            this.targetState = targetState;
            this.prefix = prefix;
            this.pods = pods;
        }

        public String progress() {
            return seen.size() + " of " + pods + " pods " + targetState.name().toLowerCase(Locale.ROOT);
        }
    }

    private final RequestPool requests;
    private final String query;
    private final List<PodsFuture> futures = new CopyOnWriteArrayList<>();
    private final Set<String> bound = new HashSet<>();
    private String resourceVersion;
    private volatile HttpConnection connection;
    private volatile boolean closed;
    private volatile @Nullable RuntimeException failure;

    /** Unless {@code includeUnbound} is set, a field selector saves the API server from sending unbound pods. */
    public PodWatch(RequestPool requests, boolean includeUnbound) throws IOException {
        this.requests = requests;
        this.query = ApiRequests.PODS + "?watch=true&allowWatchBookmarks=true"
                + (includeUnbound ? "" : "&fieldSelector=spec.nodeName!%3D");
        this.connection = requests.connect();
        this.resourceVersion = Json.MAPPER
                .readTree(connection.get(ApiRequests.PODS + "?limit=1", HttpConnection.JSON))
                .at("/metadata/resourceVersion")
                .asText();
        Thread.ofPlatform().daemon().name("pod-watch").start(this::run);
    }

    /**
     * Returns a future that completes once {@code pods} pods with this name prefix have reached the state, counting
     * from now.
     */
    public PodsFuture expect(TargetState targetState, String prefix, int pods) {
        var future = new PodsFuture(targetState, prefix, pods);
        futures.add(future);
        Optional.ofNullable(failure).ifPresent(future::completeExceptionally);
        return future;
    }

    private void run() {
        try {
            while (!closed) {
                try (HttpConnection current = connection) {
                    readEvents(new DataInputStream(
                            current.stream(query + "&resourceVersion=" + resourceVersion, HttpConnection.PROTOBUF)));
                } catch (EOFException | SocketTimeoutException e) {
                    // The API server drops a watch that falls behind.
                    connection = requests.connect();
                }
            }
        } catch (IOException | RuntimeException e) {
            var error = new SandboxException("the benchmark's watch of pods failed: " + e.getMessage(), e);
            failure = error;
            futures.forEach(future -> future.completeExceptionally(error));
        }
    }

    private void readEvents(DataInputStream frames) throws IOException {
        while (!closed) {
            byte[] frame = new byte[frames.readInt()];
            frames.readFully(frame);
            ProtoMessage event = ProtoMessage.parse(ByteString.copyFrom(frame));
            ProtoMessage pod = event.message(2).unwrapField(1);
            if (event.text(1).equals("ERROR")) {
                throw new IOException(pod.text(3));
            }
            ProtoMessage metadata = pod.message(1);
            resourceVersion = metadata.text(6);
            String name = metadata.text(1);
            if (event.text(1).equals("DELETED")) {
                bound.remove(name);
            } else if (!pod.message(2).text(10).isEmpty()) {
                if (bound.add(name)) {
                    onReached(TargetState.BOUND, name);
                }
            } else if (pod.message(3).messages(2).anyMatch(PodWatch::isUnschedulableCondition)) {
                onReached(TargetState.MARKED, name);
            }
        }
    }

    private static boolean isUnschedulableCondition(ProtoMessage condition) {
        return condition.text(1).equals("PodScheduled")
                && condition.text(2).equals("False")
                && !condition.text(6).isEmpty();
    }

    private void onReached(TargetState targetState, String pod) {
        for (PodsFuture future : futures) {
            if (future.targetState == targetState
                    && pod.startsWith(future.prefix)
                    && future.seen.add(pod)
                    && future.seen.size() == future.pods) {
                future.complete(System.nanoTime());
            }
        }
        futures.removeIf(PodsFuture::isDone);
    }

    @Override
    public void close() throws IOException {
        closed = true;
        connection.close();
    }
}
