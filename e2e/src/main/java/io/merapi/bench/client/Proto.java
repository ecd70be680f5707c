package io.merapi.bench.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** A protobuf message of strings, flags and messages, by the field numbers of Kubernetes' generated.proto files. */
public record Proto(UnknownFieldSet fields) {
    public static final Proto EMPTY = new Proto(UnknownFieldSet.getDefaultInstance());

    private static final ByteString MAGIC = ByteString.copyFromUtf8("k8s\0");

    static Proto read(ByteString bytes) {
        try {
            return new Proto(UnknownFieldSet.parseFrom(bytes));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Proto with(int field, String text) {
        return with(field, ByteString.copyFromUtf8(text));
    }

    public Proto with(int field, Proto message) {
        return with(field, message.fields.toByteString());
    }

    public Proto with(int field, boolean flag) {
        return new Proto(
                fields.toBuilder().mergeVarintField(field, flag ? 1 : 0).build());
    }

    private Proto with(int field, ByteString bytes) {
        return new Proto(
                fields.toBuilder().mergeLengthDelimitedField(field, bytes).build());
    }

    /** As the body of a request. */
    public byte[] enveloped(String kind) {
        return MAGIC.concat(EMPTY.with(1, EMPTY.with(1, "v1").with(2, kind))
                        .with(2, this)
                        .fields
                        .toByteString())
                .toByteArray();
    }

    /** The object that this field holds in an envelope. */
    Proto opened(int field) {
        return unwrap(bytes(field));
    }

    static Proto unwrap(ByteString envelope) {
        return read(envelope.substring(MAGIC.size())).message(2);
    }

    String text(int field) {
        return bytes(field).toStringUtf8();
    }

    Proto message(int field) {
        return read(bytes(field));
    }

    Stream<Proto> messages(int field) {
        return fields.getField(field).getLengthDelimitedList().stream().map(Proto::read);
    }

    private ByteString bytes(int field) {
        List<ByteString> values = fields.getField(field).getLengthDelimitedList();
        return values.isEmpty() ? ByteString.EMPTY : values.getLast();
    }
}
