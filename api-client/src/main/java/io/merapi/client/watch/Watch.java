package io.merapi.client.watch;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.ResponseStream;
import io.merapi.client.transport.ResumableWatch;
import io.merapi.client.transport.StreamTimeouts;
import io.merapi.client.transport.WatchRefusedException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lists one kind and then watches it until closed, retrying after any failure. It is like a client-go reflector with no
 * store.
 *
 * <p>It replaces fabric8's informer, and can go when these are fixed, along with the traps that {@link JsonDecoding},
 * {@link WatchEventDispatcher}, {@link StreamTimeouts} and {@link ResponseStream} describe:
 *
 * <ul>
 * <li>An informer's first list uses resourceVersion 0, by design
 *     (https://github.com/fabric8io/kubernetes-client/issues/4670). It may be stale, so a new leader could miss recent
 *     binds. Lists here are consistent reads, and a standby catches up before it leads.
 * <li>Unpaged lists and a store of whole objects can fill the heap
 *     (https://github.com/fabric8io/kubernetes-client/issues/5476). Lists here come in pages of 500, and no object is
 *     kept.
 * </ul>
 */
public final class Watch<T> implements ResumableWatch, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watch.class);
    private static final int PAGE_SIZE = 500;
    private static final Duration PAGE_DEADLINE = Duration.ofSeconds(60);
    private static final Duration CATCH_UP_LIFETIME = Duration.ofSeconds(1);

    private final ApiServerClient server;
    private final String kind;
    private final WatchSpec<T> spec;
    private final String query;
    private final int pageSize;
    private final WatchDecoding<T> decoding;
    private final WatchEventDispatcher<T> dispatcher;
    private final WatchListener<T> listener;
    private final Thread thread;
    private final CountDownLatch synced = new CountDownLatch(1);
    private volatile @Nullable ResponseStream stream;
    private @Nullable String version;
    private final WatchBackoff backoff = new WatchBackoff();
    /** Like {@link #synced}, but already true while the listener is being told that the first list has ended. */
    private volatile boolean listed;

    private volatile long listBeganAt = System.nanoTime();
    private volatile CountDownLatch catchingUp = new CountDownLatch(0);
    private final boolean optional;
    private volatile boolean absent;

    private Watch(ApiServerClient server, WatchSpec<T> spec) {
        this.pageSize = ApiPath.pageSize(spec.kind(), PAGE_SIZE);
        this.server = server;
        this.kind = HasMetadata.getPlural(spec.kind());
        this.spec = spec;
        this.query = query(spec, "");
        this.optional = spec.optional();
        this.decoding = decodingOf(spec);
        this.listener = spec.listener();
        this.dispatcher = new WatchEventDispatcher<>(spec.kind().getSimpleName(), decoding, listener);
        this.thread = Thread.ofPlatform().daemon().name("watch-" + this.kind).unstarted(this::run);
    }

    private static String query(WatchSpec<?> spec, String moreLabels) {
        String labels =
                spec.labelSelector() + (spec.labelSelector().isEmpty() || moreLabels.isEmpty() ? "" : ",") + moreLabels;
        return ApiPath.of(spec.kind(), spec.namespace()) + "?labelSelector=" + ApiPath.escape(labels)
                + "&fieldSelector=" + ApiPath.escape(spec.fieldSelector());
    }

    @SuppressWarnings("unchecked") // Each branch has checked what T is.
    private static <T> WatchDecoding<T> decodingOf(WatchSpec<T> spec) {
        if (spec.objectType() == PartialPod.class) {
            return (WatchDecoding<T>) new PodProtobufDecoding();
        }
        if (spec.objectType() == GenericKubernetesResource.class) {
            return (WatchDecoding<T>) new MetadataOnlyDecoding();
        }
        return (WatchDecoding<T>) new JsonDecoding<>(spec.kind());
    }

    public static <T> Watch<T> start(ApiServerClient server, WatchSpec<T> spec) {
        var watch = new Watch<>(server, spec);
        server.register(watch);
        watch.thread.start();
        return watch;
    }

    public static <T extends HasMetadata> Watch<T> start(
            ApiServerClient server, Class<T> kind, WatchListener<T> listener) {
        return start(server, WatchSpec.of(kind, listener));
    }

    /** Runs the callback whenever one object, which need not exist, may have changed. See {@link WatchSpec#named}. */
    public static Watch<?> onChange(
            ApiServerClient server,
            Class<? extends HasMetadata> kind,
            String namespace,
            String name,
            Runnable callback) {
        return start(
                server,
                WatchSpec.metadata(kind, WatchListener.of(_ -> callback.run(), _ -> callback.run()))
                        .named(namespace, name));
    }

    /** Whether the listener has received the whole first list. */
    public boolean synced() {
        return synced.getCount() == 0;
    }

    public void awaitSynced() throws InterruptedException {
        synced.await();
    }

    /** Whether the watch is optional, and the API server is known not to serve its kind. */
    public boolean absent() {
        return absent;
    }

    @Override
    public void reconnect() {
        ResponseStream current = stream;
        if (current != null) {
            current.close();
        }
    }

    @Override
    public CountDownLatch catchUp(long since) {
        if (listed && !absent && listBeganAt - since < 0) {
            catchingUp = new CountDownLatch(1);
            reconnect();
        }
        return catchingUp;
    }

    private void run() {
        try {
            while (true) {
                Thread.sleep(listAndWatch());
            }
        } catch (InterruptedException e) {
            LOG.debug("The watch of {} is closed", kind);
        }
    }

    /** Lists if necessary, reads one watch stream to its end, and returns how long to wait before the next. */
    private Duration listAndWatch() throws InterruptedException {
        long began = System.nanoTime();
        try {
            if (version == null) {
                version = list();
                listBeganAt = began;
                listener.served(true, began);
                synced.countDown();
            }
            CountDownLatch catchUpRequest = catchingUp;
            if (catchUpRequest.getCount() > 0) {
                catchUpToCurrentVersion();
                catchUpRequest.countDown();
            }
            ResponseStream events = open(server.nextStreamLifetime());
            stream = events;
            dispatchEvents(events, () -> catchingUp.getCount() > 0);
            return backoff.succeeded();
        } catch (ResponseStream.StalledException e) {
            // Whatever cut this connection, such as a firewall or the loss of the server's machine, has probably cut
            // those of the other watches too.
            LOG.warn("The watch of {} has fallen silent ({}); reconnecting the watches", kind, e.getMessage());
            server.reconnectWatches();
            return backoff.failed();
        } catch (IOException | RuntimeException e) {
            return failed(e, began);
        }
    }

    private Duration failed(Exception cause, long began) {
        if (cause instanceof WatchRefusedException refused && refused.isExpired()) {
            LOG.debug("The watch of {} lists again: {}", kind, refused.getMessage());
            version = null;
            return backoff.relistNeeded();
        }
        if (optional && cause instanceof WatchRefusedException refused && refused.isNotServed()) {
            listener.served(false, began);
            markNotServed();
            return backoff.relistNeeded();
        }
        Duration pause = backoff.failed();
        if (backoff.isWorthLogging()) {
            LOG.warn("Cannot watch {}, and will keep trying: {}", kind, Reply.describe(cause));
        }
        return pause;
    }

    private void markNotServed() {
        version = null;
        catchingUp.countDown();
        if (!absent) {
            absent = true;
            LOG.info("The API server does not serve {}; they will be watched if it starts to", kind);
            dispatcher.beginList();
            dispatcher.endList();
            synced.countDown();
        }
    }

    private String list() throws IOException, InterruptedException {
        dispatcher.beginList();
        String label = spec.metadataOnlyLabel();
        String listedAt = listPages(label.isEmpty() ? query : query(spec, "!" + label), decoding.listMediaType());
        if (!label.isEmpty()) {
            // The watch starts from the earlier list, so it brings whatever has changed between the two.
            listPages(query(spec, label), MetadataOnlyDecoding.LIST_MEDIA_TYPE);
        }
        listed = true;
        dispatcher.endList();
        return listedAt;
    }

    /** Returns the list's resourceVersion. */
    private String listPages(String selection, String mediaType) throws IOException, InterruptedException {
        String next = "";
        while (true) {
            Reply reply = await(
                    Request.get(selection + "&limit=" + pageSize + "&continue=" + ApiPath.escape(next), mediaType));
            if (!reply.ok()) {
                throw reply.notFound()
                        ? new WatchRefusedException(reply.status(), reply.message())
                        : new IOException(reply.message());
            }
            absent = false;
            WatchDecoding.ListPage<T> page = dispatcher.dispatchPage(reply.bytes());
            next = page.continueToken();
            if (next.isEmpty()) {
                return page.version();
            }
        }
    }

    private Reply await(Request request) throws IOException, InterruptedException {
        try {
            return server.send(request, PAGE_DEADLINE).get();
        } catch (ExecutionException e) {
            throw new IOException(e);
        }
    }

    /**
     * Delivers every change up to now, without the cost of a new list. A consistent read of one item gives the current
     * resourceVersion, and brings the server's watch cache up to it. The watch has caught up when it reaches that
     * version, or when a whole stream has brought nothing new.
     */
    private void catchUpToCurrentVersion() throws IOException, InterruptedException {
        Reply reply = await(Request.get(query + "&limit=1", decoding.listMediaType()));
        if (!reply.ok()) {
            throw new WatchRefusedException(reply.status(), reply.message());
        }
        String current = decoding.decodePage(reply.bytes()).version();
        String before = null;
        while (!hasPassed(current) && !Objects.equals(before, version)) {
            before = version;
            // reconnect() must not close this stream, because a closed stream would look like one with nothing new.
            dispatchEvents(open(CATCH_UP_LIFETIME), () -> hasPassed(current));
        }
    }

    /** Compares resourceVersions, which are decimal numbers that only grow. */
    private boolean hasPassed(String other) {
        String own = requireNonNull(version);
        return own.length() != other.length() ? own.length() > other.length() : own.compareTo(other) >= 0;
    }

    private ResponseStream open(Duration lifetime) {
        String path = query + "&watch=true&allowWatchBookmarks=true&timeoutSeconds=" + lifetime.toSeconds()
                + "&resourceVersion=" + version;
        return server.stream(Request.get(path, decoding.mediaType()), lifetime);
    }

    private void dispatchEvents(ResponseStream events, BooleanSupplier enough)
            throws IOException, InterruptedException {
        try (events) {
            while (!enough.getAsBoolean()) {
                byte[] event = decoding.readFrame(events);
                if (event == null) {
                    return;
                }
                version = dispatcher.dispatchEvent(event);
                backoff.succeeded();
            }
        }
    }

    @Override
    public void close() {
        server.unregister(this);
        thread.interrupt();
    }
}
