package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The path of a field in an object, such as spec.tasks[0].name. Its text is built only on demand, so adding a segment
 * costs the same at any depth.
 */
public final class FieldPath {
    public static final FieldPath ROOT = new FieldPath(null, SegmentType.PROPERTY, "");
    public static final FieldPath SPEC = ROOT.at("spec");
    public static final FieldPath METADATA = ROOT.at("metadata");
    public static final FieldPath NAME = METADATA.at("name");
    public static final FieldPath ANNOTATIONS = METADATA.at("annotations");

    /** A longer path is truncated, so that the reason after it still fits in the message. */
    private static final int MAX_PATH_LENGTH = 500;

    private enum SegmentType {
        PROPERTY,
        INDEX,
        KEY
    }

    private final @Nullable FieldPath parent;
    private final SegmentType type;
    private final String name;

    private FieldPath(@Nullable FieldPath parent, SegmentType type, String name) {
        this.parent = parent;
        this.type = type;
        this.name = name;
    }

    public FieldPath at(String property) {
        return new FieldPath(this, SegmentType.PROPERTY, property);
    }

    public FieldPath at(int index) {
        return new FieldPath(this, SegmentType.INDEX, Integer.toString(index));
    }

    /** An entry of a map whose keys the user chooses. */
    public FieldPath key(String key) {
        return new FieldPath(this, SegmentType.KEY, key);
    }

    /** The name of the last segment. */
    public String name() {
        return name;
    }

    /** The parent of the root is the root. */
    public FieldPath parent() {
        return parent == null ? this : parent;
    }

    /** Returns a missing node if the object has no such field. */
    public JsonNode valueIn(JsonNode object) {
        if (parent == null) {
            return object;
        }
        JsonNode holder = parent.valueIn(object);
        return type == SegmentType.INDEX && holder.isArray() ? holder.path(Integer.parseInt(name)) : holder.path(name);
    }

    /** The name of each segment, from the root down. */
    public List<String> names() {
        return segments().stream().map(FieldPath::name).toList();
    }

    private List<FieldPath> segments() {
        return Stream.iterate(this, field -> field.parent != null, FieldPath::parent)
                .toList()
                .reversed();
    }

    public JsonPointer pointer() {
        return parent == null ? JsonPointer.empty() : parent.pointer().appendProperty(name);
    }

    public String path() {
        var path = new StringBuilder();
        for (FieldPath field : segments()) {
            if (path.length() > MAX_PATH_LENGTH) {
                break;
            } else if (field.type == SegmentType.PROPERTY) {
                path.append(path.isEmpty() ? "" : ".").append(WireValues.truncate(field.name, MAX_PATH_LENGTH));
            } else {
                path.append('[').append(MessageText.shorten(field.name)).append(']');
            }
        }
        return WireValues.truncate(path.toString(), MAX_PATH_LENGTH);
    }

    @Override
    public String toString() {
        return path();
    }
}
