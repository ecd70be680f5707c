package io.merapi.client.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.WatchRefusedException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WatchEventDispatcherTest {
    private final List<String> received = new ArrayList<>();
    private final WatchEventDispatcher<Pod> decoder =
            new WatchEventDispatcher<>("Pod", new JsonDecoding<>(Pod.class), new WatchListener<>() {
                @Override
                public void changed(Pod pod) {
                    if (pod.getMetadata().getName().equals("poison")) {
                        throw new IllegalStateException("poison");
                    }
                    received.add("changed " + pod.getMetadata().getUid());
                }

                @Override
                public void deleted(ObjectRef ref, Pod last) {
                    received.add("deleted " + ref.uid());
                }
            });

    @Test
    void aNewListRevealsDeletedAndReplacedObjects() throws IOException {
        list(pod("a", "a1"), pod("b", "b1"));
        received.clear();
        list(pod("a", "a2"));
        assertThat(received).containsExactly("deleted a1", "changed a2", "deleted b1");
    }

    @Test
    void aBadObjectHarmsOnlyItself() throws IOException {
        list("{\"metadata\":{\"name\":\"bad\"},\"spec\":{\"priority\":\"high\"}}", pod("poison", "p1"), pod("a", "a1"));
        assertThat(received).containsExactly("changed a1");
    }

    @Test
    void aBookmarkOnlyMovesTheVersion() throws IOException {
        assertThat(event("BOOKMARK", "{\"metadata\":{\"resourceVersion\":\"7\"}}"))
                .isEqualTo("7");
        assertThat(received).isEmpty();
    }

    @Test
    void anExpiredVersionAsksForANewList() {
        assertThatThrownBy(() -> event("ERROR", "{\"code\":410,\"message\":\"too old\"}"))
                .isInstanceOfSatisfying(
                        WatchRefusedException.class,
                        refused -> assertThat(refused.isExpired()).isTrue());
    }

    @Test
    void anEventThatDoesNotFitItsClassStillMovesTheVersionAndIsStillADeletion() throws IOException {
        String bad =
                "{\"metadata\":{\"name\":\"a\",\"uid\":\"a1\",\"resourceVersion\":\"8\"},\"spec\":{\"priority\":\"high\"}}";
        assertThat(event("MODIFIED", bad)).isEqualTo("8");
        event("DELETED", bad);
        assertThat(received).containsExactly("deleted a1");
    }

    @Test
    void anEventMayNameItsTypeLast() throws IOException {
        decoder.dispatchEvent(
                ("{\"object\":" + pod("a", "a1") + ",\"type\":\"ADDED\"}").getBytes(StandardCharsets.UTF_8));
        assertThat(received).containsExactly("changed a1");
    }

    private String event(String type, String object) throws IOException {
        return decoder.dispatchEvent(
                ("{\"type\":\"" + type + "\",\"object\":" + object + "}").getBytes(StandardCharsets.UTF_8));
    }

    private void list(String... items) throws IOException {
        decoder.beginList();
        decoder.dispatchPage(("{\"items\":[" + String.join(",", items) + "]}").getBytes(StandardCharsets.UTF_8));
        decoder.endList();
    }

    private static String pod(String name, String uid) {
        return "{\"metadata\":{\"namespace\":\"ns\",\"name\":\"" + name + "\",\"uid\":\"" + uid + "\"}}";
    }
}
