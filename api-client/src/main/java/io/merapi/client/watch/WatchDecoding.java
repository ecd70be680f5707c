package io.merapi.client.watch;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ResponseStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One wire format for lists and watches: the media type to ask for, and how to decode the responses. */
interface WatchDecoding<T> {
    /** One object of a list or an event. {@code object} is null if it could not be parsed. */
    record DecodedObject<T>(
            ObjectRef ref, String version, @Nullable T object) {
        static <T extends HasMetadata> DecodedObject<T> of(T object) {
            ObjectMeta metadata = object.getMetadata();
            return new DecodedObject<>(
                    ObjectRef.of(metadata), WireValues.textOr(metadata.getResourceVersion(), ""), object);
        }
    }

    /** One page of a list. {@code continueToken} is empty on the last page. */
    record ListPage<T>(List<DecodedObject<T>> items, String version, String continueToken) {}

    /** {@code type} is ADDED, MODIFIED, DELETED or BOOKMARK. */
    record WatchEvent<T>(String type, DecodedObject<T> item) {}

    String mediaType();

    default String listMediaType() {
        return mediaType();
    }

    ListPage<T> decodePage(byte[] body) throws IOException;

    /** Reads the bytes of the next event, or returns null at the end of the stream. */
    byte @Nullable [] readFrame(ResponseStream stream) throws IOException, InterruptedException;

    WatchEvent<T> decodeEvent(byte[] bytes) throws IOException;
}
