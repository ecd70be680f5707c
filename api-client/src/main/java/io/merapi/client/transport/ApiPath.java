package io.merapi.client.transport;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.usage.UsageRecord;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Builds the URL paths of API objects. */
public final class ApiPath {
    /** For example {@code /apis/batch/v1} and {@code jobs}. */
    private record ResourcePath(String prefix, String plural) {}

    /** A cache, because fabric8 derives a kind's group and plural from its annotations again at every call. */
    private static final Map<Class<?>, ResourcePath> RESOURCE_PATHS = new ConcurrentHashMap<>();

    private ApiPath() {}

    /** The path of a kind's collection in one namespace, or in the whole cluster if the namespace is null or empty. */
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

    /** How many objects one page of a list has. A UsageRecord can be 256 KiB, and a page is decoded at once. */
    public static int pageSize(Class<? extends HasMetadata> kind, int usual) {
        return kind == UsageRecord.class ? 16 : usual;
    }
}
