package io.merapi.cli.dashboard;

import io.merapi.api.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.UUID;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** A value that is serialized once, however many pages ask for it. Equal values have the same ETag. */
final class JsonBody {
    private final byte[] plain;
    private final String etag;
    private byte @Nullable [] gzipped;

    JsonBody(Object value) {
        plain = Json.bytes(value);
        etag = "\"" + UUID.nameUUIDFromBytes(plain) + "\"";
    }

    String etag() {
        return etag;
    }

    byte[] plain() {
        return plain;
    }

    /** The state of a large cluster has several megabytes, which would take seconds through an ssh tunnel. */
    synchronized byte[] gzipped() {
        if (gzipped == null) {
            var bytes = new ByteArrayOutputStream();
            try (var gzip = new GZIPOutputStream(bytes, 1 << 16) {
                {
                    def.setLevel(Deflater.BEST_SPEED);
                }
            }) {
                gzip.write(plain);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            gzipped = bytes.toByteArray();
        }
        return gzipped;
    }
}
