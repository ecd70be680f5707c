package io.merapi.e2e.docs;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.APIResource;
import io.fabric8.kubernetes.api.model.APIResourceList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Sends manifests to the API server as the YAML that was written, so that no model class drops or mends a field on the
 * way. Field validation is strict, as it is for kubectl.
 */
record ManifestClient(KubernetesClient client) {
    private static final String OPTIONS = "?fieldValidation=Strict&fieldManager=manual";

    /** A dry run of the object's creation, or of its update if it exists. */
    HttpResponse<String> dryRun(Manifest manifest) {
        HttpResponse<String> reply = send(
                collectionPath(manifest) + OPTIONS + "&dryRun=All",
                request -> request.post("application/yaml", manifest.text()));
        return reply.code() == HTTP_CONFLICT ? apply(manifest, "&dryRun=All") : reply;
    }

    HttpResponse<String> apply(Manifest manifest) {
        return apply(manifest, "");
    }

    HttpResponse<String> get(Manifest manifest) {
        return send(objectPath(manifest), request -> request);
    }

    HttpResponse<String> delete(Manifest manifest) {
        return send(objectPath(manifest), request -> request.delete("application/json", "{}"));
    }

    private HttpResponse<String> apply(Manifest manifest, String moreOptions) {
        return send(
                objectPath(manifest) + OPTIONS + "&force=true" + moreOptions,
                request -> request.patch("application/apply-patch+yaml", manifest.text()));
    }

    private String objectPath(Manifest manifest) {
        return collectionPath(manifest) + "/" + manifest.name();
    }

    private String collectionPath(Manifest manifest) {
        APIResource resource = Optional.ofNullable(client.getApiResources(manifest.apiVersion())).stream()
                .map(APIResourceList::getResources)
                .flatMap(resources -> resources.stream())
                .filter(each -> each.getKind().equals(manifest.kind())
                        && !each.getName().contains("/"))
                .findFirst()
                .orElseThrow(() ->
                        new AssertionError(manifest + ": the cluster has no such kind in " + manifest.apiVersion()));
        return (manifest.apiVersion().contains("/") ? "apis/" : "api/")
                + manifest.apiVersion()
                + (resource.getNamespaced() ? "/namespaces/" + manifest.namespace() : "")
                + "/" + resource.getName();
    }

    private HttpResponse<String> send(String path, UnaryOperator<HttpRequest.Builder> method) {
        var http = client.getHttpClient();
        var request = http.newHttpRequestBuilder().uri(client.getMasterUrl() + path);
        return http.sendAsync(method.apply(request).build(), String.class).join();
    }
}
