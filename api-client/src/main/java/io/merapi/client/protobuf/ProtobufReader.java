package io.merapi.client.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Times;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the fields of one protobuf message from the API server. A field that is not read is skipped without
 * being decoded.
 *
 * <p>A method without a field number reads the field that {@link #next} has moved to. A method with one first moves
 * forward to that field. Kubernetes writes fields in the order of their numbers, so they must be asked for in that
 * order.
 */
public final class ProtobufReader {
    public static final String MEDIA_TYPE = "application/vnd.kubernetes.protobuf";

    private static final byte[] MAGIC = {'k', '8', 's', 0};

    private final byte[] bytes;
    private final int start;
    private final int end;
    private final CodedInputStream in;
    private int tag;
    private boolean unread;

    public ProtobufReader(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    private ProtobufReader(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.start = start;
        this.end = end;
        this.in = CodedInputStream.newInstance(bytes, start, end - start);
    }

    /** Whether these bytes start with the prefix that Kubernetes puts before each API object in protobuf. */
    public boolean isEnvelope() {
        return end - start >= MAGIC.length && Arrays.equals(bytes, start, start + MAGIC.length, MAGIC, 0, MAGIC.length);
    }

    /** Returns a reader of the API object inside the envelope, which is a {@code runtime.Unknown}. */
    public ProtobufReader unwrapEnvelope() throws IOException {
        if (!isEnvelope()) {
            throw new IOException("the API server was asked for protobuf, and sent something else");
        }
        return new ProtobufReader(bytes, start + MAGIC.length, end).message(2);
    }

    /** Returns a new reader of the same message. */
    ProtobufReader fromStart() {
        return new ProtobufReader(bytes, start, end);
    }

    /** Moves to the next field, if there is one. */
    boolean next() throws IOException {
        if (unread) {
            in.skipField(tag);
        }
        tag = in.readTag();
        unread = tag != 0;
        return unread;
    }

    /** Moves to the next field with this number, or to the end if there is none. */
    public boolean seek(int field) throws IOException {
        while (next()) {
            if (field() == field) {
                return true;
            }
        }
        return false;
    }

    int field() {
        return WireFormat.getTagFieldNumber(tag);
    }

    String string() throws IOException {
        consume(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.readString();
    }

    public String string(int field) throws IOException {
        return seek(field) ? string() : "";
    }

    /** For a field of a fabric8 type: JSON leaves an empty string out, so fabric8 has null there. */
    @Nullable
    String stringOrNull() throws IOException {
        String text = string();
        return text.isEmpty() ? null : text;
    }

    /** Returns every remaining value of a repeated field, and leaves the reader at the end of the message. */
    List<String> strings(int field) throws IOException {
        var strings = new ArrayList<String>();
        while (seek(field)) {
            strings.add(string());
        }
        return strings;
    }

    public long varint() throws IOException {
        consume(WireFormat.WIRETYPE_VARINT);
        return in.readInt64();
    }

    boolean bool() throws IOException {
        return varint() != 0;
    }

    boolean bool(int field) throws IOException {
        return seek(field) && bool();
    }

    public ProtobufReader message() throws IOException {
        consume(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        int length = in.readRawVarint32();
        int from = start + in.getTotalBytesRead();
        in.skipRawBytes(length);
        return new ProtobufReader(bytes, from, from + length);
    }

    /** Returns an empty message if the field is absent. */
    public ProtobufReader message(int field) throws IOException {
        return seek(field) ? message() : new ProtobufReader(bytes, end, end);
    }

    /** Reads a {@code metav1.Time} in whole seconds, or null if it is unset. */
    @Nullable
    Instant time() throws IOException {
        ProtobufReader time = message();
        return time.seek(1) ? Times.ofEpochSecond(time.varint()) : null;
    }

    /** Reads one entry of a map of strings, such as a label. */
    void putStringEntry(Map<String, String> map) throws IOException {
        ProtobufReader entry = message();
        map.put(entry.string(1), entry.string(2));
    }

    /** Reads one entry of a resource list. */
    void putQuantityEntry(Map<String, Quantity> map) throws IOException {
        ProtobufReader entry = message();
        map.put(entry.string(1), new Quantity(entry.message(2).string(1)));
    }

    /**
     * Checks the wire type, because a field that is read as another type would have its bytes taken for the next
     * fields.
     */
    private void consume(int wireType) throws IOException {
        if (WireFormat.getTagWireType(tag) != wireType) {
            throw new IOException("protobuf field " + field() + " is not of the type that Kubernetes gives it");
        }
        unread = false;
    }
}
