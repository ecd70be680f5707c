package io.merapi.client.watch;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.pod.PartialPod;

/**
 * Says what to watch, and which listener gets the objects. It opens no connection: {@link Watch#start} runs it against
 * an API server, and the in-memory cluster runs it against its own store.
 *
 * @param objectType what the listener gets: the kind's own class, or a type with fewer fields. Jackson can read it from
 *     the object's JSON
 * @param namespace empty for the whole cluster
 * @param metadataOnlyLabel empty, or see {@link #listingOnlyMetadataIfLabelled}
 * @param optional whether the API server may not serve the kind. While it does not, the kind has no objects
 */
public record WatchSpec<T>(
        Class<? extends HasMetadata> kind,
        Class<T> objectType,
        String namespace,
        String labelSelector,
        String fieldSelector,
        String metadataOnlyLabel,
        boolean optional,
        WatchListener<T> listener) {

    /** Watches whole objects. */
    public static <T extends HasMetadata> WatchSpec<T> of(Class<T> kind, WatchListener<T> listener) {
        return new WatchSpec<>(kind, kind, "", "", "", "", false, listener);
    }

    /** Watches whole objects of a kind whose CRD may not be installed. */
    public static <T extends HasMetadata> WatchSpec<T> optional(Class<T> kind, WatchListener<T> listener) {
        return of(kind, listener).asOptional();
    }

    /** Watches only the metadata, for a kind whose content is large, secret or not needed. */
    public static WatchSpec<GenericKubernetesResource> metadata(
            Class<? extends HasMetadata> kind, WatchListener<GenericKubernetesResource> listener) {
        return new WatchSpec<>(kind, GenericKubernetesResource.class, "", "", "", "", false, listener);
    }

    /** Watches pods as protobuf, which costs the API server and this process a fraction of what JSON does. */
    public static WatchSpec<PartialPod> pods(WatchListener<PartialPod> listener) {
        return new WatchSpec<>(Pod.class, PartialPod.class, "", "", "", "", false, listener);
    }

    public WatchSpec<T> asOptional() {
        return new WatchSpec<>(
                kind, objectType, namespace, labelSelector, fieldSelector, metadataOnlyLabel, true, listener);
    }

    public WatchSpec<T> withSelectors(String labels, String fields) {
        return new WatchSpec<>(kind, objectType, namespace, labels, fields, metadataOnlyLabel, optional, listener);
    }

    /**
     * For a kind with many large objects whose content is no longer needed. A list gives only the metadata of those with
     * the label, while an event still has the whole object. The label must never be taken off an object.
     */
    public WatchSpec<T> listingOnlyMetadataIfLabelled(String label) {
        return new WatchSpec<>(kind, objectType, namespace, labelSelector, fieldSelector, label, optional, listener);
    }

    public WatchSpec<T> withListener(WatchListener<T> other) {
        return new WatchSpec<>(
                kind, objectType, namespace, labelSelector, fieldSelector, metadataOnlyLabel, optional, other);
    }

    /**
     * Watches one object, which need not exist. RBAC need only allow listing and watching that name in that namespace.
     */
    public WatchSpec<T> named(String inNamespace, String name) {
        return new WatchSpec<>(
                kind,
                objectType,
                inNamespace,
                labelSelector,
                "metadata.name=" + name,
                metadataOnlyLabel,
                optional,
                listener);
    }
}
