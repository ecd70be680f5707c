package io.merapi.bench.client;

import com.google.protobuf.ByteString;
import io.merapi.api.Json;
import io.merapi.sandbox.SandboxException;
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

/** Times when pods reach a goal, by one watch that is the same for every system. */
public final class PodWatch implements AutoCloseable {
    public enum Goal {
        BOUND,
        /** Unbound, and saying why. */
        MARKED
    }

    /** Completes with the {@link System#nanoTime} at which its last pod was seen. */
    public static final class Wait extends CompletableFuture<Long> {
        private final Set<String> seen = ConcurrentHashMap.newKeySet();
        private final Goal goal;
        private final String prefix;
        private final int pods;

        private Wait(Goal goal, String prefix, int pods) {
            this.goal = goal;
            this.prefix = prefix;
            this.pods = pods;
        }

        public String progress() {
            return seen.size() + " of " + pods + " pods " + goal.name().toLowerCase(Locale.ROOT);
        }
    }

    private final Workers workers;
    private final String query;
    private final List<Wait> waits = new CopyOnWriteArrayList<>();
    private final Set<String> bound = new HashSet<>();
    private String version;
    private volatile Connection connection;
    private volatile boolean closed;
    private volatile @Nullable RuntimeException failure;

    /** Unless {@code unboundToo}, the API server is spared sending what no wait could need. */
    public PodWatch(Workers workers, boolean unboundToo) throws IOException {
        this.workers = workers;
        this.query = Api.PODS + "?watch=true&allowWatchBookmarks=true"
                + (unboundToo ? "" : "&fieldSelector=spec.nodeName!%3D");
        this.connection = workers.connect();
        this.version = Json.MAPPER
                .readTree(connection.get(Api.PODS + "?limit=1", Connection.JSON))
                .at("/metadata/resourceVersion")
                .asText();
        Thread.ofPlatform().daemon().name("pod-watch").start(this::run);
    }

    /** Counts the pods whose names start so, and that reach the goal from now on. */
    public Wait expect(Goal goal, String prefix, int pods) {
        var wait = new Wait(goal, prefix, pods);
        waits.add(wait);
        Optional.ofNullable(failure).ifPresent(wait::completeExceptionally);
        return wait;
    }

    private void run() {
        try {
            while (!closed) {
                try (Connection current = connection) {
                    follow(new DataInputStream(
                            current.stream(query + "&resourceVersion=" + version, Connection.PROTOBUF)));
                } catch (EOFException | SocketTimeoutException e) {
                    // The API server drops a watch that falls behind.
                    connection = workers.connect();
                }
            }
        } catch (IOException | RuntimeException e) {
            var broken = new SandboxException("the benchmark's watch of pods failed: " + e.getMessage(), e);
            failure = broken;
            waits.forEach(wait -> wait.completeExceptionally(broken));
        }
    }

    private void follow(DataInputStream frames) throws IOException {
        while (!closed) {
            byte[] frame = new byte[frames.readInt()];
            frames.readFully(frame);
            Proto event = Proto.read(ByteString.copyFrom(frame));
            Proto pod = event.message(2).opened(1);
            if (event.text(1).equals("ERROR")) {
                throw new IOException(pod.text(3));
            }
            Proto metadata = pod.message(1);
            version = metadata.text(6);
            String name = metadata.text(1);
            if (event.text(1).equals("DELETED")) {
                bound.remove(name);
            } else if (!pod.message(2).text(10).isEmpty()) {
                if (bound.add(name)) {
                    reached(Goal.BOUND, name);
                }
            } else if (pod.message(3).messages(2).anyMatch(PodWatch::saysWhy)) {
                reached(Goal.MARKED, name);
            }
        }
    }

    private static boolean saysWhy(Proto condition) {
        return condition.text(1).equals("PodScheduled")
                && condition.text(2).equals("False")
                && !condition.text(6).isEmpty();
    }

    private void reached(Goal goal, String pod) {
        for (Wait wait : waits) {
            if (wait.goal == goal
                    && pod.startsWith(wait.prefix)
                    && wait.seen.add(pod)
                    && wait.seen.size() == wait.pods) {
                wait.complete(System.nanoTime());
            }
        }
        waits.removeIf(Wait::isDone);
    }

    @Override
    public void close() throws IOException {
        closed = true;
        connection.close();
    }
}
