package io.merapi.client.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.ResponseStream;
import io.merapi.client.transport.StreamTimeouts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WatchTest {
    private static final StreamTimeouts SHORT = new StreamTimeouts(1, 1, Duration.ofMillis(500));
    private static final StreamTimeouts ENDLESS = new StreamTimeouts(3600, 3600, Duration.ofHours(1));

    private final StubHttpServer server = new StubHttpServer();
    private final List<Watch<?>> watches = new ArrayList<>();

    @AfterEach
    void close() {
        watches.forEach(Watch::close);
        server.close();
    }

    /** Returns the names that the watch delivers. */
    private <T extends HasMetadata> BlockingQueue<String> watch(ApiServerClient client, Class<T> kind) {
        var names = new LinkedBlockingQueue<String>();
        watches.add(Watch.start(
                client,
                kind,
                WatchListener.of(object -> names.add(object.getMetadata().getName()), _ -> {})));
        return names;
    }

    private static String next(BlockingQueue<String> names) throws InterruptedException {
        return names.poll(1, TimeUnit.MINUTES);
    }

    @Test
    void listsOnlyTheMetadataOfObjectsWithTheLabel() throws InterruptedException {
        var spec = WatchSpec.of(Node.class, WatchListener.of(_ -> {}, _ -> {}))
                .withSelectors("a=b", "")
                .listingOnlyMetadataIfLabelled("done");
        watches.add(Watch.start(server.connect(ENDLESS), spec));
        watches.getFirst().awaitSynced();

        assertThat(server.listRequests())
                .containsExactly("a=b,!done application/json", "a=b,done " + MetadataOnlyDecoding.LIST_MEDIA_TYPE);
    }

    @Test
    void aSilentWatchResumesThoughNoWriteIsOutstanding() throws InterruptedException {
        server.add("nodes", "before");
        var nodes = watch(server.connect(SHORT), Node.class);
        assertThat(next(nodes)).isEqualTo("before");

        server.silence("nodes", 0);
        server.add("nodes", "missed");

        assertThat(next(nodes)).isEqualTo("missed");
        assertThat(server.lists()).isOne();
    }

    @Test
    void aSilentWatchResumesThoughItsNextStreamsAreSilentToo() throws InterruptedException {
        var nodes = watch(server.connect(SHORT), Node.class);

        server.silence("nodes", 2);
        server.add("nodes", "missed");

        assertThat(next(nodes)).isEqualTo("missed");
    }

    @Test
    void eventsOfAnotherKindDoNotHideASilentWatch() throws InterruptedException {
        ApiServerClient client = server.connect(SHORT);
        var nodes = watch(client, Node.class);
        var namespaces = watch(client, Namespace.class);

        server.silence("nodes", 0);
        server.add("nodes", "missed");
        String received = null;
        for (int sent = 0; received == null && sent < 600; sent++) {
            server.add("namespaces", "other-" + sent);
            assertThat(next(namespaces)).isEqualTo("other-" + sent);
            received = nodes.poll(100, TimeUnit.MILLISECONDS);
        }

        assertThat(received).isEqualTo("missed");
    }

    @Test
    void aStreamIsGivenUpAtItsEndUnlessItStillDelivers() {
        Duration grace = Duration.ofSeconds(5);
        var stream = new ResponseStream(Duration.ofSeconds(10), grace);
        long start = System.nanoTime();

        assertThat(stream.readTimeout(start + Duration.ofSeconds(9).toNanos()))
                .isLessThanOrEqualTo(grace.plusSeconds(1));
        assertThat(stream.readTimeout(start + Duration.ofHours(1).toNanos())).isEqualTo(grace);
    }

    @Test
    void streamsThatEndNormallyShareConnectionsAndNeedNoNewList() throws InterruptedException {
        var nodes = watch(server.connect(ENDLESS), Node.class);
        for (int ended = 0; ended < 40; ended++) {
            server.endStream();
        }
        server.add("nodes", "last");

        assertThat(next(nodes)).isEqualTo("last");
        assertThat(server.lists()).isOne();
        assertThat(server.connections()).isLessThan(30);
    }

    @ParameterizedTest
    @EnumSource
    void aVersionThatIsRefusedIsAskedForOnlyOnce(StubHttpServer.Refusal refusal) throws InterruptedException {
        var nodes = watch(server.connect(ENDLESS), Node.class);

        server.restart("nodes", "missed", refusal);
        assertThat(next(nodes)).isEqualTo("missed");
        server.add("nodes", "later");

        assertThat(next(nodes)).isEqualTo("later");
        assertThat(server.refused()).isOne();
        assertThat(server.lists()).isEqualTo(2);
    }
}
