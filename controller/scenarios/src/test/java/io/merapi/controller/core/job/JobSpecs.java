package io.merapi.controller.core.job;

import static io.merapi.controller.core.fixture.TerseManifests.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.MergePatch;

/** Parts of a job's spec as terse JSON, for {@link JobFixture#job(String, String...)}. */
final class JobSpecs {
    private JobSpecs() {}

    /** A task whose pods request 1 CPU. {@code fields} are merged into it. */
    static String task(String name, int replicas, String... fields) {
        ObjectNode task = json("{template: {spec: {containers: [{name: 'c', resources: {requests: {cpu: '1'}}}]}}}");
        return MergePatch.apply(
                        task.put("name", name).put("replicas", replicas), json("{" + String.join(",", fields) + "}"))
                .toString();
    }

    /** The policies field of a job or a task, with one policy. {@code more} is one further field of that policy. */
    static String policy(String event, String action, String... more) {
        return "policies: [{event: '%s', action: '%s'%s}]"
                .formatted(event, action, more.length == 0 ? "" : ", " + more[0]);
    }
}
