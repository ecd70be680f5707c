package io.merapi.client.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.fuzz.contract.ParserContract;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The fuzz targets for the decoders of list responses and watch events. */
public final class WatchTargets {
    private static final PodProtobufDecoding PODS = new PodProtobufDecoding();
    private static final JsonDecoding<Job> JOBS = new JsonDecoding<>(Job.class);

    private WatchTargets() {}

    /** Decodes the input as a pod list, as a watch event, and as the pod inside each of those. */
    public static void protobuf(byte[] input) {
        ParserContract.parseOrReject(IOException.class, () -> PODS.decodePage(input));
        ParserContract.parseOrReject(
                IOException.class, () -> PODS.decodeEvent(input).type());
        Optional<String> listed = ParserContract.parseOrReject(
                IOException.class,
                () -> String.valueOf(
                        PODS.decodePage(page(input)).items().getFirst().object()));
        Optional<String> watched = ParserContract.parseOrReject(
                IOException.class,
                () -> String.valueOf(PODS.decodeEvent(event(input)).item().object()));
        assertThat(listed).isEqualTo(watched);
    }

    public static List<byte[]> protobufSeeds() {
        byte[] pair = join(text(1, "a"), text(2, "b"));
        byte[] test = join(text(1, "a"), text(2, "In"), text(3, "b"));
        byte[] labels = join(field(1, pair), field(2, test));
        byte[] term = join(field(1, labels), text(2, "ns"), text(3, "zone"), field(4, labels));
        byte[] resources = field(2, text(1, "cpu"), field(2, text(1, "500m")));
        byte[] pod = join(
                field(
                        1,
                        text(1, "p"),
                        text(3, "ns"),
                        field(8, number(1, 1_700_000_000)),
                        field(11, pair),
                        field(13, text(1, "Job"), number(6, 1))),
                field(
                        2,
                        field(1, text(1, "v"), field(2, field(10, text(1, "claim")))),
                        field(1, text(1, "w"), field(2, field(11, text(1, "monitor"), number(8, 1)))),
                        field(2, text(1, "c"), field(6, number(2, 80)), field(8, resources)),
                        field(
                                18,
                                field(1, field(1, field(1, field(1, test)))),
                                field(2, field(1, term), field(2, number(1, 5), field(2, term)))),
                        field(22, pair),
                        field(33, number(1, 1), field(4, labels))),
                field(
                        3,
                        text(1, "Running"),
                        field(2, pair),
                        field(8, text(1, "c"), field(2, field(3, number(1, 137))))));
        return List.of(pod, page(pod), event(pod));
    }

    /** An object that cannot be decoded is skipped. The decoder may throw only for invalid JSON or an ERROR event. */
    public static void json(byte[] input) {
        ParserContract.parseOrReject(IOException.class, () -> JOBS.decodePage(input))
                .ifPresent(listPage -> assertThat(listPage.items())
                        .allSatisfy(decodedObject ->
                                assertThat(decodedObject.ref().name()).isNotNull()));
        ParserContract.parseOrReject(IOException.class, () -> JOBS.decodeEvent(input))
                .ifPresent(watchEvent -> assertThat(watchEvent.item().version()).isNotNull());
    }

    static byte[] page(byte[] pod) {
        return envelope(join(field(1, text(2, "7"), text(3, "")), field(2, pod)));
    }

    private static byte[] event(byte[] pod) {
        return join(text(1, "ADDED"), field(2, field(1, envelope(pod))));
    }

    private static byte[] envelope(byte[] object) {
        return join(new byte[] {'k', '8', 's', 0}, field(2, object));
    }

    static byte[] field(int number, byte[]... parts) {
        byte[] content = join(parts);
        return join(varint(number << 3 | 2), varint(content.length), content);
    }

    static byte[] text(int number, String text) {
        return field(number, text.getBytes(UTF_8));
    }

    static byte[] number(int number, long value) {
        return join(varint(number << 3), varint(value));
    }

    private static byte[] varint(long value) {
        var bytes = new ByteArrayOutputStream();
        for (; value >>> 7 != 0; value >>>= 7) {
            bytes.write((int) (value | 0x80));
        }
        bytes.write((int) value);
        return bytes.toByteArray();
    }

    static byte[] join(byte[]... parts) {
        var bytes = new ByteArrayOutputStream();
        Stream.of(parts).forEach(bytes::writeBytes);
        return bytes.toByteArray();
    }
}
