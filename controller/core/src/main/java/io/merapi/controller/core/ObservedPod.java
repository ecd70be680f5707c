package io.merapi.controller.core;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.Json;
import io.merapi.api.WireName;

/** A pod on its way from the watch to a fact. Spec and status stay raw, since little of them is ever read. */
@Group("")
@Version("v1")
@Kind("Pod")
@Plural("pods")
@JsonDeserialize(using = JsonDeserializer.None.class)
public final class ObservedPod implements HasMetadata, Namespaced {
    private ObjectMeta metadata = new ObjectMeta();

    @JsonProperty
    private JsonNode spec = Json.object();

    @JsonProperty
    private JsonNode status = Json.object();

    @Override
    public ObjectMeta getMetadata() {
        return metadata;
    }

    @Override
    public void setMetadata(ObjectMeta metadata) {
        this.metadata = metadata;
    }

    @Override
    public void setApiVersion(String version) {}

    public JsonNode spec() {
        return spec;
    }

    public JsonNode status() {
        return status;
    }

    public PodPhase phase() {
        return WireName.find(PodPhase.values(), status.path("phase").asText()).orElse(PodPhase.PENDING);
    }
}
