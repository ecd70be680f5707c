package io.merapi.client;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;

/** Any kind, with nothing but its metadata. */
final class MetadataEncoding extends JsonEncoding<GenericKubernetesResource> {
    MetadataEncoding() {
        super(GenericKubernetesResource.class);
    }

    @Override
    public String mediaType() {
        return Request.JSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    }

    @Override
    public String listMediaType() {
        return Request.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
    }
}
