package io.merapi.bench.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * A protobuf message without generated classes. Fields are addressed by their numbers in Kubernetes' generated.proto
 * files.
 */
public record ProtoMessage(UnknownFieldSet fields) {
    public static final ProtoMessage EMPTY = new ProtoMessage(UnknownFieldSet.getDefaultInstance());

    private static final ByteString MAGIC = ByteString.copyFromUtf8("k8s\0");

    static ProtoMessage parse(ByteString bytes) {
        try {
            return new ProtoMessage(UnknownFieldSet.parseFrom(bytes));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    public ProtoMessage with(int field, String text) {
        return with(field, ByteString.copyFromUtf8(text));
    }

    public ProtoMessage with(int field, ProtoMessage message) {
        return with(field, message.fields.toByteString());
    }

    public ProtoMessage with(int field, boolean flag) {
        return new ProtoMessage(
                fields.toBuilder().mergeVarintField(field, flag ? 1 : 0).build());
    }

    private ProtoMessage with(int field, ByteString bytes) {
        return new ProtoMessage(
                fields.toBuilder().mergeLengthDelimitedField(field, bytes).build());
    }

    /** Wraps the message in Kubernetes' protobuf envelope, as the body of a request. */
    public byte[] toEnvelope(String kind) {
        return MAGIC.concat(EMPTY.with(1, EMPTY.with(1, "v1").with(2, kind))
                        .with(2, this)
                        .fields
                        .toByteString())
                .toByteArray();
    }

    /** Returns the object inside the Kubernetes envelope that this field holds. */
    ProtoMessage unwrapField(int field) {
        return unwrap(bytes(field));
    }

    static ProtoMessage unwrap(ByteString envelope) {
        return parse(envelope.substring(MAGIC.size())).message(2);
    }

    String text(int field) {
        return bytes(field).toStringUtf8();
    }

    ProtoMessage message(int field) {
        return parse(bytes(field));
    }

    Stream<ProtoMessage> messages(int field) {
        return fields.getField(field).getLengthDelimitedList().stream().map(ProtoMessage::parse);
    }

    private ByteString bytes(int field) {
        List<ByteString> values = fields.getField(field).getLengthDelimitedList();
        return values.isEmpty() ? ByteString.EMPTY : values.getLast();
    }
}
