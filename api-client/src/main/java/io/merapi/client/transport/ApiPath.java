package io.merapi.client.transport;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The URL paths of API objects. */
public final class ApiPath {
    private record ResourcePath(String prefix, String plural) {}

    /** fabric8 works these out from annotations and rules of English at every call. */
    private static final Map<Class<?>, ResourcePath> RESOURCE_PATHS = new ConcurrentHashMap<>();

    private ApiPath() {}

    /** The collection in one namespace, or with none, in the whole cluster. */
    public static String of(Class<? extends HasMetadata> kind, @Nullable String namespace) {
        ResourcePath resourcePath = RESOURCE_PATHS.computeIfAbsent(kind, _ -> {
            String version = HasMetadata.getApiVersion(kind);
            return new ResourcePath(
                    (version.contains("/") ? "/apis/" : "/api/") + version, HasMetadata.getPlural(kind));
        });
        return resourcePath.prefix()
                + (namespace == null || namespace.isEmpty() ? "" : "/namespaces/" + escape(namespace)) + "/"
                + resourcePath.plural();
    }

    public static String of(Class<? extends HasMetadata> kind, @Nullable String namespace, String name) {
        return of(kind, namespace) + "/" + escape(name);
    }

    /** Makes text safe as one path segment or one query value. */
    public static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }
}
