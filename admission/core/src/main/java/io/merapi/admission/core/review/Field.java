package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;

/** A place in an object, spelt both for people and for JSON Patch. */
public record Field(String path, JsonPointer pointer) {
    public static final Field ROOT = new Field("", JsonPointer.empty());
    public static final Field SPEC = ROOT.at("spec");
    public static final Field METADATA = ROOT.at("metadata");
    public static final Field NAME = METADATA.at("name");
    public static final Field ANNOTATIONS = METADATA.at("annotations");

    public Field at(String name) {
        return new Field(path.isEmpty() ? name : path + "." + name, pointer.appendProperty(name));
    }

    public Field at(int index) {
        return new Field(path + "[" + index + "]", pointer.appendIndex(index));
    }

    /** An entry of a map whose keys the user chooses. */
    public Field key(String key) {
        return new Field(path + "[" + Words.shorten(key) + "]", pointer.appendProperty(key));
    }

    /** The value here, or a missing node. */
    public JsonNode in(JsonNode object) {
        return object.at(pointer);
    }

    @Override
    public String toString() {
        return path;
    }
}
