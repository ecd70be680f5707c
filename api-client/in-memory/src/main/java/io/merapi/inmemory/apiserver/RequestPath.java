package io.merapi.inmemory.apiserver;

import io.merapi.inmemory.store.StoredObject;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * The parts of a request's URL path. Those that it lacks are empty.
 *
 * @param collection the path of the resource across all namespaces, such as {@code /api/v1/pods}
 */
record RequestPath(String collection, String namespace, String name, String subresource) {
    static RequestPath parse(String path) {
        int query = path.indexOf('?');
        List<String> segments = List.of((query < 0 ? path : path.substring(0, query)).split("/", -1));
        int afterVersion = segments.get(1).equals("api") ? 3 : 4;
        boolean namespaced =
                segments.size() > afterVersion + 2 && segments.get(afterVersion).equals("namespaces");
        int resource = namespaced ? afterVersion + 2 : afterVersion;
        return new RequestPath(
                String.join("/", segments.subList(0, afterVersion)) + "/" + segment(segments, resource),
                namespaced ? segment(segments, afterVersion + 1) : "",
                segment(segments, resource + 1),
                segment(segments, resource + 2));
    }

    private static String segment(List<String> segments, int index) {
        return index < segments.size() ? URLDecoder.decode(segments.get(index), StandardCharsets.UTF_8) : "";
    }

    String key() {
        return StoredObject.key(namespace, name);
    }
}
