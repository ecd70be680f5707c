package io.merapi.client.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.fuzz.contract.HangTimeout;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** One malformed or oversized object must not break the list or watch that carries it. */
@HangTimeout
class HostileWatchTest {
    private final JsonDecoding<Job> jobs = new JsonDecoding<>(Job.class);

    private static void assertRefused(byte[] pod, String expectedText) {
        assertThatThrownBy(() -> new PodProtobufDecoding().decodePage(WatchTargets.page(pod)))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(expectedText);
    }

    private static String job(String name, String template) {
        return "{\"metadata\":{\"name\":\"%s\",\"resourceVersion\":\"7\"},\"spec\":{\"tasks\":[{\"template\":%s}]}}"
                .formatted(name, template);
    }

    private static String nested(int depth) {
        return "{\"a\":".repeat(depth) + "1" + "}".repeat(depth);
    }

    @Test
    void aDeepObjectDoesNotBreakTheList() throws IOException {
        byte[] list = ("{\"items\":[" + job("deep", nested(9_000)) + "," + job("sound", "{}") + "]}").getBytes(UTF_8);
        assertThat(jobs.decodePage(list).items())
                .extracting(decodedObject -> decodedObject.ref().name() + " " + (decodedObject.object() != null))
                .containsExactly("deep false", "sound true");
    }

    @Test
    void aDeepObjectDoesNotStopTheWatch() throws IOException {
        byte[] event = ("{\"type\":\"ADDED\",\"object\":" + job("deep", nested(9_000)) + "}").getBytes(UTF_8);
        assertThat(jobs.decodeEvent(event).item())
                .isEqualTo(new WatchDecoding.DecodedObject<Job>(new ObjectRef("", "deep", ""), "7", null));
    }

    @Test
    void aLongKeyDoesNotBreakTheList() throws IOException {
        byte[] list = ("{\"items\":[" + job("j", "{\"" + "k".repeat(100_000) + "\":1}") + "]}").getBytes(UTF_8);
        assertThat(jobs.decodePage(list).items()).hasSize(1);
    }

    @Test
    void aNullItemIsSkipped() throws IOException {
        assertThat(jobs.decodePage("{\"items\":[null]}".getBytes(UTF_8))
                        .items()
                        .getFirst()
                        .object())
                .isNull();
    }

    @Test
    void anErrorWithoutAMessageNamesItsCode() {
        assertThatThrownBy(() -> jobs.decodeEvent("{\"type\":\"ERROR\",\"object\":{\"code\":500}}".getBytes(UTF_8)))
                .hasMessage("the watch ended with code 500");
    }

    @Test
    void aTimeOutOfRangeReadsAsTheLatest() throws IOException {
        byte[] pod = WatchTargets.field(1, WatchTargets.field(8, WatchTargets.number(1, Long.MAX_VALUE)));

        assertThat(new PodProtobufDecoding().decodePage(WatchTargets.page(pod)).items())
                .singleElement()
                .extracting(decodedObject ->
                        decodedObject.object().metadata().creationTimestamp().toString())
                .isEqualTo("9999-12-31T23:59:59Z");
    }

    @Test
    void aFieldOfAnotherTypeIsNotMisread() {
        assertRefused(WatchTargets.field(1, WatchTargets.number(1, 2), WatchTargets.number(2, 1)), "field 1");
    }

    @Test
    void nestedGroupsAreNotFollowedForEver() {
        assertRefused("{".repeat(100_000).getBytes(UTF_8), "nesting");
    }
}
