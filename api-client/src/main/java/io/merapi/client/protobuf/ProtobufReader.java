package io.merapi.client.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cursor over the fields of one protobuf message. A field that is not read is passed over without being looked at. */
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

    /** Whether these bytes are an API object in the envelope that Kubernetes puts around each. */
    public boolean isEnvelope() {
        return end - start >= MAGIC.length && Arrays.equals(bytes, start, start + MAGIC.length, MAGIC, 0, MAGIC.length);
    }

    public ProtobufReader unwrapEnvelope() throws IOException {
        if (!isEnvelope()) {
            throw new IOException("the API server was asked for protobuf, and sent something else");
        }
        return new ProtobufReader(bytes, start + MAGIC.length, end).message(2);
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

    int field() {
        return WireFormat.getTagFieldNumber(tag);
    }

    /** Null for the empty string, which JSON would leave out. */
    @Nullable
    String string() throws IOException {
        String text = stringOrEmpty();
        return text.isEmpty() ? null : text;
    }

    String stringOrEmpty() throws IOException {
        consume(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        return in.readString();
    }

    public long varint() throws IOException {
        consume(WireFormat.WIRETYPE_VARINT);
        return in.readInt64();
    }

    public ProtobufReader message() throws IOException {
        consume(WireFormat.WIRETYPE_LENGTH_DELIMITED);
        int length = in.readRawVarint32();
        int from = start + in.getTotalBytesRead();
        in.skipRawBytes(length);
        return new ProtobufReader(bytes, from, from + length);
    }

    /** Read as another type, a field would pass off its own bytes as the next fields. */
    private void consume(int wireType) throws IOException {
        if (WireFormat.getTagWireType(tag) != wireType) {
            throw new IOException("protobuf field " + field() + " is not of the type that Kubernetes gives it");
        }
        unread = false;
    }

    /** Moves on to the next field of this number, if there is one. Kubernetes writes fields in the order of their numbers. */
    public boolean seek(int field) throws IOException {
        while (next()) {
            if (field() == field) {
                return true;
            }
        }
        return false;
    }

    public ProtobufReader message(int field) throws IOException {
        return seek(field) ? message() : new ProtobufReader(bytes, end, end);
    }

    public String string(int field) throws IOException {
        return seek(field) ? stringOrEmpty() : "";
    }

    /** Every remaining value of a repeated field. It reads the message to its end. */
    List<String> strings(int field) throws IOException {
        var texts = new ArrayList<String>();
        while (seek(field)) {
            texts.add(stringOrEmpty());
        }
        return texts;
    }

    /** Null for false, which JSON would leave out. */
    @Nullable
    Boolean flag() throws IOException {
        return varint() == 0 ? null : true;
    }
}
