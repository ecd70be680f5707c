package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.admission.core.job.TemplateVerdict;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.MalformedReview;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.webhook.Hook;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Admission. An input's first byte chooses the webhook. */
final class ReviewTargets {
    private static final List<Hook> HOOKS = List.of(Hook.values());
    private static final int EDIT_BYTES = 3;
    private static final int MOST_EDITS = 12;

    private static final JsonNode ODD_VALUES = Reviews.parse("""
            [null, "", "x", "a", "root", "*", "-1", "1e999", "1e999999999", "9Ei", "1m", true, 0, -1, 1, 1.5, 1e400, 2147483647,
             -2147483648, 99999999999999999999, [], [null], [[]], [{}], ["a", "a"], {}, {"a": null}, {"amount": {}}]""".getBytes(UTF_8));

    private ReviewTargets() {}

    /** The rest is the body. */
    static void raw(byte[] input) {
        if (input.length > 0) {
            Oracle.accepted(
                    MalformedReview.class,
                    () -> Reviews.response(hook(input), Arrays.copyOfRange(input, 1, input.length)));
        }
    }

    static List<byte[]> rawSeeds() {
        return HOOKS.stream()
                .map(hook -> {
                    byte[] body = Reviews.creating(Reviews.OBJECTS.get(hook.kind));
                    return ByteBuffer.allocate(1 + body.length)
                            .put((byte) HOOKS.indexOf(hook))
                            .put(body)
                            .array();
                })
                .toList();
    }

    /** The second byte chooses the operation, and the rest are edits of a sound object, so that every input reaches the rules. */
    static void edited(byte[] input) {
        if (input.length < 2) {
            return;
        }
        Hook hook = hook(input);
        ObjectNode sound = Reviews.OBJECTS.get(hook.kind);
        ObjectNode odd = sound.deepCopy();
        var edits = ByteBuffer.wrap(input).position(2);
        for (int count = 0; count < MOST_EDITS && edits.remaining() >= EDIT_BYTES && !odd.isEmpty(); count++) {
            edit(odd, edits);
        }
        byte[] body = switch (Math.floorMod(input[1], 5)) {
            case 0 -> Reviews.body(Operation.UPDATE, odd, sound);
            case 1 -> Reviews.body(Operation.UPDATE, sound, odd);
            case 2 -> Reviews.body(Operation.DELETE, null, odd);
            default -> Reviews.creating(odd);
        };
        assertThat(Oracle.accepted(MalformedReview.class, () -> Reviews.response(hook, body)))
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

    private static Hook hook(byte[] input) {
        return HOOKS.get(Math.floorMod(input[0], HOOKS.size()));
    }

    /** Puts an odd value or some of the input's text in one place, or removes or repeats what is there. */
    private static void edit(ObjectNode object, ByteBuffer edits) {
        var places = new ArrayList<Field>();
        collect(Field.ROOT, object, places);
        Field place = places.get(1 + edits.getChar() % (places.size() - 1));
        int action = Byte.toUnsignedInt(edits.get()) % (ODD_VALUES.size() + 10);
        var text = new byte[Math.clamp(action - ODD_VALUES.size(), 0, edits.remaining())];
        edits.get(text);
        boolean reshapes = action == ODD_VALUES.size();
        JsonNode value =
                ODD_VALUES.has(action) ? ODD_VALUES.get(action).deepCopy() : TextNode.valueOf(new String(text, UTF_8));
        switch (place.parent().in(object)) {
            case ArrayNode list when reshapes -> list.add(place.in(object).<JsonNode>deepCopy());
            case ArrayNode list -> list.set(Integer.parseInt(place.name()), value);
            case ObjectNode fields when reshapes -> fields.remove(place.name());
            case ObjectNode fields -> fields.set(place.name(), value);
            default -> throw new AssertionError(place + " has no parent");
        }
    }

    private static void collect(Field place, JsonNode node, List<Field> places) {
        places.add(place);
        node.forEachEntry((name, part) -> collect(place.at(name), part, places));
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            collect(place.at(i), node.get(i), places);
        }
    }

    /** The API server's reply to a dry run, which quotes the user's template. */
    static void verdict(String body) {
        assertThat(TemplateVerdict.read(500, body).faults()).isEmpty();
        assertThat(TemplateVerdict.read(422, body).faults())
                .allSatisfy(fault -> assertThat(fault.path()).isNotEmpty());
        assertThat(TemplateVerdict.read(400, body).unknownFields())
                .allSatisfy(note -> assertThat(note.message()).startsWith("unknown field"));
    }
}
