package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MalformedReviewException;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.webhook.Webhook;
import io.merapi.fuzz.contract.ParserContract;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The fuzz targets for the admission webhooks. An input's first byte selects the webhook. */
final class ReviewTargets {
    private static final List<Webhook> HOOKS = List.of(Webhook.values());
    private static final int EDIT_BYTES = 3;
    private static final int MAX_EDITS = 12;

    private static final JsonNode ODD_VALUES = AdmissionReviews.parse("""
            [null, "", "x", "a", "root", "*", "-1", "1e999", "1e999999999", "9Ei", "1m", true, 0, -1, 1, 1.5, 1e400, 2147483647,
             -2147483648, 99999999999999999999, [], [null], [[]], [{}], ["a", "a"], {}, {"a": null}, {"amount": {}}]""".getBytes(UTF_8));

    private ReviewTargets() {}

    /** Sends the bytes after the first as the request body. */
    static void raw(byte[] input) {
        if (input.length > 0) {
            ParserContract.parseOrReject(
                    MalformedReviewException.class,
                    () -> AdmissionReviews.response(hook(input), Arrays.copyOfRange(input, 1, input.length)));
        }
    }

    static List<byte[]> rawSeeds() {
        return HOOKS.stream()
                .map(webhook -> {
                    byte[] body = AdmissionReviews.createRequest(AdmissionReviews.objectFor(webhook));
                    return ByteBuffer.allocate(1 + body.length)
                            .put((byte) HOOKS.indexOf(webhook))
                            .put(body)
                            .array();
                })
                .toList();
    }

    /**
     * The second byte selects the operation. The rest encode edits of a valid object, so that every input gets past the
     * JSON parser to the validation rules.
     */
    static void edited(byte[] input) {
        if (input.length < 2) {
            return;
        }
        Webhook webhook = hook(input);
        ObjectNode valid = AdmissionReviews.objectFor(webhook);
        ObjectNode edited = valid.deepCopy();
        var edits = ByteBuffer.wrap(input).position(2);
        for (int count = 0; count < MAX_EDITS && edits.remaining() >= EDIT_BYTES && !edited.isEmpty(); count++) {
            edit(edited, edits);
        }
        byte[] body = switch (Math.floorMod(input[1], 5)) {
            case 0 -> AdmissionReviews.body(Operation.UPDATE, edited, valid);
            case 1 -> AdmissionReviews.body(Operation.UPDATE, valid, edited);
            case 2 -> AdmissionReviews.body(Operation.DELETE, null, edited);
            default -> AdmissionReviews.createRequest(edited);
        };
        assertThat(ParserContract.parseOrReject(
                        MalformedReviewException.class, () -> AdmissionReviews.response(webhook, body)))
                .isPresent();
    }

    static List<byte[]> editedSeeds() {
        var random = new Random(1);
        return IntStream.range(0, HOOKS.size() * 5)
                .mapToObj(choice -> {
                    var input = new byte[2 + EDIT_BYTES * 2];
                    random.nextBytes(input);
                    input[0] = (byte) (choice / 5);
                    input[1] = (byte) choice;
                    return input;
                })
                .toList();
    }

    private static Webhook hook(byte[] input) {
        return HOOKS.get(Math.floorMod(input[0], HOOKS.size()));
    }

    /**
     * Makes one edit: sets a field to an unusual value or to text from the input, removes a field, or duplicates a list
     * item.
     */
    private static void edit(ObjectNode object, ByteBuffer edits) {
        var allFields = new ArrayList<FieldPath>();
        collect(FieldPath.ROOT, object, allFields);
        FieldPath field = allFields.get(1 + edits.getChar() % (allFields.size() - 1));
        int action = Byte.toUnsignedInt(edits.get()) % (ODD_VALUES.size() + 10);
        var text = new byte[Math.clamp(action - ODD_VALUES.size(), 0, edits.remaining())];
        edits.get(text);
        boolean removesOrDuplicates = action == ODD_VALUES.size();
        JsonNode value =
                ODD_VALUES.has(action) ? ODD_VALUES.get(action).deepCopy() : TextNode.valueOf(new String(text, UTF_8));
        switch (field.parent().valueIn(object)) {
            case ArrayNode list
            when removesOrDuplicates -> list.add(field.valueIn(object).<JsonNode>deepCopy());
            case ArrayNode list -> list.set(Integer.parseInt(field.name()), value);
            case ObjectNode fields when removesOrDuplicates -> fields.remove(field.name());
            case ObjectNode fields -> fields.set(field.name(), value);
            default -> throw new AssertionError(field + " has no parent");
        }
    }

    private static void collect(FieldPath field, JsonNode node, List<FieldPath> fields) {
        fields.add(field);
        node.forEachEntry((name, part) -> collect(field.at(name), part, fields));
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            collect(field.at(i), node.get(i), fields);
        }
    }

    /**
     * Parses the input as the API server's response to a dry run. Users influence that text, because it quotes their
     * pod template.
     */
    static void verdict(String body) {
        assertThat(PodTemplateDryRunResult.parseResponse(500, body).errors()).isEmpty();
        assertThat(PodTemplateDryRunResult.parseResponse(422, body).errors())
                .allSatisfy(fault -> assertThat(fault.path()).isNotEmpty());
        assertThat(PodTemplateDryRunResult.parseResponse(400, body).unknownFields())
                .allSatisfy(fieldError -> assertThat(fieldError.message()).startsWith("unknown field"));
    }
}
