package io.merapi.cli.why;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that kubectl merapi why says about a name.
 *
 * @param job the explanation of the job that most needs one, or null if the workload has no job
 * @param ownerNotes what is known from the workload above the job
 */
public record WhyAnswer(
        @Nullable WorkloadOverview overview, @Nullable WaitExplanation job, List<String> ownerNotes) {
    /** The job's fields are at the top level, so that scripts find them there for every kind of workload. */
    JsonNode toJson() {
        ObjectNode json = job == null ? Json.object() : Json.MAPPER.valueToTree(job);
        ownerNotes.forEach(json.withArrayProperty("notes")::add);
        return overview == null ? json : json.set("overview", Json.MAPPER.valueToTree(overview));
    }
}
