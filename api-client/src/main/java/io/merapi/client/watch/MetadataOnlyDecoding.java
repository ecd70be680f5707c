package io.merapi.client.watch;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.merapi.client.transport.Request;

/** Decodes only the metadata of objects of any kind, which the API server sends as PartialObjectMetadata. */
final class MetadataOnlyDecoding extends JsonDecoding<GenericKubernetesResource> {
    static final String LIST_MEDIA_TYPE = Request.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

    MetadataOnlyDecoding() {
        super(GenericKubernetesResource.class);
    }

    @Override
    public String mediaType() {
        return Request.JSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    }

    @Override
    public String listMediaType() {
        return LIST_MEDIA_TYPE;
    }
}
