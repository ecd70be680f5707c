package io.merapi.client.watch;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ResponseStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the lists and watches of one kind are asked for and read. */
public interface WatchDecoding<T> {
    /** {@code object} is null when it could not be read. */
    record DecodedObject<T>(
            ObjectRef ref, String version, @Nullable T object) {
        static <T extends HasMetadata> DecodedObject<T> of(T object) {
            ObjectMeta metadata = object.getMetadata();
            return new DecodedObject<>(
                    ObjectRef.of(metadata), WireValues.textOr(metadata.getResourceVersion(), ""), object);
        }
    }

    /** {@code continueToken} is empty on the last page. */
    record ListPage<T>(List<DecodedObject<T>> items, String version, String continueToken) {}

    record WatchEvent<T>(String type, DecodedObject<T> item) {}

    String mediaType();

    default String listMediaType() {
        return mediaType();
    }

    ListPage<T> decodePage(byte[] body) throws IOException;

    /** The bytes of the next event, or null at the end. */
    byte @Nullable [] readFrame(ResponseStream stream) throws IOException, InterruptedException;

    WatchEvent<T> decodeEvent(byte[] bytes) throws IOException;
}
