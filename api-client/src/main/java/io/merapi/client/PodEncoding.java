package io.merapi.client;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/** Pods as protobuf, which costs the API server a fraction of what JSON does, and lets us skip what we do not use. */
final class PodEncoding implements Encoding<Pod> {
    /** The limit of Kubernetes' own clients. */
    private static final int LARGEST_EVENT = 16 * 1024 * 1024;

    @Override
    public String mediaType() {
        return Protobuf.TYPE;
    }

    @Override
    public Page<Pod> page(byte[] body) throws IOException {
        Protobuf list = new Protobuf(body).opened();
        Protobuf metadata = list.message(1);
        var items = new ArrayList<Item<Pod>>();
        while (list.seek(2)) {
            items.add(Item.of(pod(list.message())));
        }
        return new Page<>(items, metadata.text(2), metadata.text(3));
    }

    @Override
    public byte @Nullable [] next(ResponseStream stream) throws IOException, InterruptedException {
        byte[] length = stream.bytes(Integer.BYTES);
        if (length == null) {
            return null;
        }
        long count = Integer.toUnsignedLong(ByteBuffer.wrap(length).getInt());
        if (count > LARGEST_EVENT) {
            throw new IOException("a watch announced an event of " + count + " bytes, which no pod has");
        }
        return stream.bytes((int) count);
    }

    @Override
    public Event<Pod> event(byte[] frame) throws IOException {
        var event = new Protobuf(frame);
        String type = event.text(1);
        Protobuf object = event.message(2).message(1).opened();
        if (type.equals("ERROR")) {
            String message = object.text(3);
            throw JsonEncoding.failure(object.seek(6) ? (int) object.number() : 0, message);
        }
        return new Event<>(type, Item.of(pod(object)));
    }

    private static Pod pod(Protobuf in) throws IOException {
        try {
            return PodReader.pod(in);
        } catch (IllegalArgumentException e) {
            throw new IOException("a pod has a quantity that no API server would store", e);
        }
    }
}
