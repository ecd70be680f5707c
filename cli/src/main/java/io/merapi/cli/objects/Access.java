package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.HasMetadata;

/**
 * One right, as RBAC names it.
 *
 * @param namespace empty for all namespaces, or for a cluster-scoped kind
 * @param name empty for all objects of the kind
 */
public record Access(String verb, String group, String resource, String namespace, String name) {
    public static Access to(String verb, Class<? extends HasMetadata> kind, String namespace, String name) {
        return new Access(verb, HasMetadata.getGroup(kind), HasMetadata.getPlural(kind), namespace, name);
    }
}
