package io.merapi.client.watch;

import io.merapi.api.pod.PartialPod;
import io.merapi.client.protobuf.PodDecoder;
import io.merapi.client.protobuf.ProtobufReader;
import io.merapi.client.transport.ResponseStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Decodes pods from protobuf, which costs the API server a fraction of what JSON does, and lets unused fields be
 * skipped.
 *
 * <p>fabric8 cannot read protobuf (https://github.com/fabric8io/kubernetes-client/issues/7364). This class and the
 * package {@code protobuf} can go when it can, and skips fields as cheaply.
 */
final class PodProtobufDecoding implements WatchDecoding<PartialPod> {
    /** The same limit as in Kubernetes' own clients. */
    private static final int MAX_EVENT_BYTES = 16 * 1024 * 1024;

    @Override
    public String mediaType() {
        return ProtobufReader.MEDIA_TYPE;
    }

    @Override
    public ListPage<PartialPod> decodePage(byte[] body) throws IOException {
        ProtobufReader list = new ProtobufReader(body).unwrapEnvelope();
        ProtobufReader metadata = list.message(1);
        var items = new ArrayList<DecodedObject<PartialPod>>();
        while (list.seek(2)) {
            items.add(pod(list.message()));
        }
        return new ListPage<>(items, metadata.string(2), metadata.string(3));
    }

    @Override
    public byte @Nullable [] readFrame(ResponseStream stream) throws IOException, InterruptedException {
        byte[] length = stream.readBytes(Integer.BYTES);
        if (length == null) {
            return null;
        }
        long count = Integer.toUnsignedLong(ByteBuffer.wrap(length).getInt());
        if (count > MAX_EVENT_BYTES) {
            throw new IOException("a watch announced an event of " + count + " bytes, which no pod has");
        }
        return stream.readBytes((int) count);
    }

    @Override
    public WatchEvent<PartialPod> decodeEvent(byte[] frame) throws IOException {
        var event = new ProtobufReader(frame);
        String type = event.string(1);
        ProtobufReader object = event.message(2).message(1).unwrapEnvelope();
        if (type.equals("ERROR")) {
            String message = object.string(3);
            throw JsonDecoding.failure(object.seek(6) ? (int) object.varint() : 0, message);
        }
        return new WatchEvent<>(type, pod(object));
    }

    private static DecodedObject<PartialPod> pod(ProtobufReader in) throws IOException {
        try {
            PartialPod pod = PodDecoder.decode(in);
            return new DecodedObject<>(pod.ref(), pod.metadata().resourceVersion(), pod);
        } catch (IllegalArgumentException e) {
            throw new IOException("a pod has a quantity that no API server would store", e);
        }
    }
}
