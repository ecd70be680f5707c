package io.merapi.api.bus;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.VolcanoResource;
import org.jspecify.annotations.Nullable;

/** A request to act on a Job or a Queue. It has neither spec nor status. */
@Group("bus.volcano.sh")
@Version("v1alpha1")
public final class Command extends VolcanoResource<Void, Void> implements Namespaced {
    @JsonProperty
    @JsonPropertyDescription(
            "What to do. For a vcjob: AbortJob, ResumeJob, RestartJob, TerminateJob or CompleteJob. For a"
                    + " Queue: OpenQueue or CloseQueue.")
    private @Nullable String action;

    @JsonProperty
    @JsonPropertyDescription("The Queue to act on, or the vcjob, which must be in the Command's namespace. Give"
            + " apiVersion, kind, name and uid. An empty uid means whichever object has the name.")
    private @Nullable OwnerReference target;

    @JsonProperty
    @JsonPropertyDescription("Why you issue the Command, as one word. Merapi does not read it.")
    private @Nullable String reason;

    @JsonProperty
    @JsonPropertyDescription("Why you issue the Command, as a sentence. Merapi does not read it.")
    private @Nullable String message;

    public @Nullable String action() {
        return action;
    }

    public @Nullable OwnerReference target() {
        return target;
    }

    public @Nullable String reason() {
        return reason;
    }

    public @Nullable String message() {
        return message;
    }
}
