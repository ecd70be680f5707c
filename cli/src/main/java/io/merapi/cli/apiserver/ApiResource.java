package io.merapi.cli.apiserver;

import io.merapi.client.transport.ApiPath;
import java.util.Optional;

/**
 * Where the API server serves a namespaced kind that this program has no type for.
 *
 * @param base for example /apis/ray.io/v1
 */
public record ApiResource(String base, String plural) {
    /** Empty if the server does not have the kind, or will not say. A kind need not be in all versions of its group. */
    public static Optional<ApiResource> discover(ResourceClient client, String group, String kind) {
        if (group.isEmpty()) {
            return find(client, "/api/v1", kind);
        }
        String path = "/apis/" + ApiPath.escape(group);
        try {
            return client.get(path)
                    .path("versions")
                    .valueStream()
                    .flatMap(version ->
                            find(
                                    client,
                                    path + "/"
                                            + ApiPath.escape(
                                                    version.path("version").asText()),
                                    kind)
                                    .stream())
                    .findFirst();
        } catch (ApiStatusException e) {
            return Optional.empty();
        }
    }

    private static Optional<ApiResource> find(ResourceClient client, String base, String kind) {
        try {
            return client.get(base)
                    .path("resources")
                    .valueStream()
                    .filter(resource -> resource.path("kind").asText().equals(kind)
                            && resource.path("namespaced").asBoolean()
                            && !resource.path("name").asText().contains("/"))
                    .findFirst()
                    .map(resource -> new ApiResource(base, resource.path("name").asText()));
        } catch (ApiStatusException e) {
            return Optional.empty();
        }
    }

    /** The path of its objects in a namespace, or in all if that is empty. */
    public String path(String namespace) {
        return base + (namespace.isEmpty() ? "" : "/namespaces/" + ApiPath.escape(namespace)) + "/"
                + ApiPath.escape(plural);
    }
}
