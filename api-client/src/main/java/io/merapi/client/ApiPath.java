package io.merapi.client;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The URL paths of API objects. */
public final class ApiPath {
    private ApiPath() {}

    /** The collection in one namespace, or with none, in the whole cluster. */
    public static String of(Class<? extends HasMetadata> kind, @Nullable String namespace) {
        String version = HasMetadata.getApiVersion(kind);
        return (version.contains("/") ? "/apis/" : "/api/") + version
                + (namespace == null || namespace.isEmpty() ? "" : "/namespaces/" + escape(namespace))
                + "/" + HasMetadata.getPlural(kind);
    }

    public static String of(Class<? extends HasMetadata> kind, @Nullable String namespace, String name) {
        return of(kind, namespace) + "/" + escape(name);
    }

    /** Makes text safe as one path segment or one query value. */
    public static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
