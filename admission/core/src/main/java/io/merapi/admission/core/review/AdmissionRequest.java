package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.filter.FilteringParserDelegate;
import com.fasterxml.jackson.core.filter.JsonPointerBasedFilter;
import com.fasterxml.jackson.core.filter.TokenFilter;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.io.IOException;
import java.util.List;

/**
 * The request part of an AdmissionReview.
 *
 * @param object empty on delete
 * @param oldObject empty on create
 * @param user request.userInfo
 * @param strict whether the client set fieldValidation=Strict, which makes unknown fields errors
 * @param dryRun whether the API server will discard the change
 */
public record AdmissionRequest(
        String uid,
        Operation operation,
        String namespace,
        ObjectNode object,
        ObjectNode oldObject,
        JsonNode user,
        boolean strict,
        boolean dryRun) {
    /** Stands for the kind of a webhook that reviews several kinds. */
    public static final String ANY_KIND = "Object";

    static final String API_VERSION = "admission.k8s.io/v1";
    static final String KIND = "AdmissionReview";

    /** A request that is not a dry run. */
    public AdmissionRequest(
            String uid,
            Operation operation,
            String namespace,
            ObjectNode object,
            ObjectNode oldObject,
            JsonNode user,
            boolean strict) {
        this(uid, operation, namespace, object, oldObject, user, strict, false);
    }

    /** Parses an AdmissionReview for an object of the given kind. */
    public static AdmissionRequest parse(byte[] body, String kind) throws MalformedReviewException {
        JsonNode envelope = json(body);
        expect("apiVersion", envelope.path("apiVersion"), API_VERSION);
        expect("kind", envelope.path("kind"), KIND);
        JsonNode request = envelope.path("request");
        if (!request.path("uid").isTextual() || request.path("uid").asText().isEmpty()) {
            throw new MalformedReviewException("request.uid is missing");
        }
        if (request.has("kind") && !kind.equals(ANY_KIND)) {
            expect("request.kind.kind", request.path("kind").path("kind"), kind);
        }
        Operation operation = operation(request.path("operation").asText());
        boolean update = operation == Operation.UPDATE;
        return new AdmissionRequest(
                request.path("uid").asText(),
                operation,
                request.path("namespace").asText(""),
                object(request, "object", update || operation == Operation.CREATE),
                object(request, "oldObject", update || operation == Operation.DELETE),
                request.path("userInfo"),
                request.path("options").path("fieldValidation").asText().equals("Strict"),
                request.path("dryRun").booleanValue());
    }

    /** The request that the same client would send to create another object. */
    public AdmissionRequest asCreateOf(ObjectNode other) {
        return new AdmissionRequest(uid, Operation.CREATE, namespace, other, Json.object(), user, strict, dryRun);
    }

    /** The same request, as the next mutating webhook would get it. */
    public AdmissionRequest withObject(ObjectNode patched) {
        return new AdmissionRequest(uid, operation, namespace, patched, oldObject, user, strict, dryRun);
    }

    public String username() {
        return user.path("username").asText("");
    }

    public String kind() {
        return object.path("kind").asText("");
    }

    /** Always true on create. On update, whether the field differs from the old object. */
    public boolean changes(FieldPath field) {
        return !isUpdate() || !field.valueIn(object).equals(field.valueIn(oldObject));
    }

    public boolean isUpdate() {
        return operation == Operation.UPDATE;
    }

    public String name() {
        return FieldPath.NAME
                .valueIn(operation == Operation.DELETE ? oldObject : object)
                .asText("");
    }

    private static JsonNode json(byte[] body) throws MalformedReviewException {
        try {
            return Json.boundedTree(body);
        } catch (StreamConstraintsException e) {
            String reason =
                    "it is too large or too deep: " + e.getOriginalMessage().replaceFirst(", from `.*`", "");
            String uid = leadingUid(body);
            throw uid.isEmpty()
                    ? new MalformedReviewException(reason)
                    : new MalformedReviewException.TooComplex(reason, uid);
        } catch (JsonProcessingException e) {
            throw new MalformedReviewException("the body is not JSON: " + e.getOriginalMessage());
        } catch (IOException e) {
            throw new MalformedReviewException("the body is not JSON: " + MessageText.reason(e));
        }
    }

    /** Finds request.uid without parsing the objects, which the API server writes after it. Empty if that fails. */
    private static String leadingUid(byte[] body) {
        try (JsonParser parser = new FilteringParserDelegate(
                Json.MAPPER.createParser(body),
                new JsonPointerBasedFilter("/request/uid"),
                TokenFilter.Inclusion.ONLY_INCLUDE_ALL,
                false)) {
            return parser.nextToken() == JsonToken.VALUE_STRING ? parser.getText() : "";
        } catch (IOException e) {
            return "";
        }
    }

    private static void expect(String path, JsonNode value, String wanted) throws MalformedReviewException {
        if (!value.asText().equals(wanted)) {
            throw new MalformedReviewException(
                    path + " is " + MessageText.quote(value.asText()) + "; expected " + wanted);
        }
    }

    private static Operation operation(String name) throws MalformedReviewException {
        for (Operation operation : Operation.values()) {
            if (operation.name().equals(name)) {
                return operation;
            }
        }
        throw new MalformedReviewException(
                "request.operation is " + MessageText.quote(name) + "; expected one of " + List.of(Operation.values()));
    }

    private static ObjectNode object(JsonNode request, String name, boolean needed) throws MalformedReviewException {
        if (!needed) {
            return Json.object();
        }
        if (request.path(name) instanceof ObjectNode object) {
            return object;
        }
        throw new MalformedReviewException("request." + name + " is missing or is not an object");
    }
}
