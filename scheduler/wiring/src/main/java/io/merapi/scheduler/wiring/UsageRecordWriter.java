package io.merapi.scheduler.wiring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.plan.UsageWrite;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the writes of UsageRecords. The core repeats each until the watch shows its result, so a reply is only logged,
 * and the lowest lane may drop one.
 */
record UsageRecordWriter(Writer writer) {
    private static final Logger LOG = LoggerFactory.getLogger(UsageRecordWriter.class);

    /** No decision depends on the writes, so scheduling goes on if they cannot be worked out. */
    void send(Supplier<List<UsageWrite>> due) {
        try {
            List<UsageWrite> writes = due.get();
            if (!writes.isEmpty()) {
                writer.submit(writes.stream().map(UsageRecordWriter::write).toList());
            }
        } catch (RuntimeException e) {
            LOG.error("Usage could not be recorded, and will be tried again", e);
        }
    }

    private static Write write(UsageWrite write) {
        return switch (write) {
            case UsageWrite.Save save -> write(save.name().toString(), () -> request(save));
            case UsageWrite.Delete(var ref) -> write(ref.name(), () -> Request.delete(path(ref.name()), ref.uid()));
        };
    }

    private static Write write(String name, Supplier<Request> request) {
        return new Write(Lane.EVENTS, "usage", "usage/" + name, request, reply -> log(name, reply));
    }

    /** The spec has only lists and strings, so a merge patch replaces all of it. */
    private static Request request(UsageWrite.Save save) {
        ObjectNode object = Json.object();
        ObjectNode metadata =
                object.putObject("metadata").put("name", save.name().toString());
        ObjectNode labels = metadata.putObject("labels")
                .put(UsageRecordName.PERIOD_LABEL, save.name().period());
        if (save.isFinal()) {
            labels.put(UsageRecordName.FINAL_LABEL, "true");
        }
        object.set("spec", Json.MAPPER.valueToTree(save.spec()));
        if (save.resourceVersion() != null) {
            metadata.put("resourceVersion", save.resourceVersion());
            return Request.mergePatch(path(save.name().toString()), object);
        }
        object.put("apiVersion", HasMetadata.getApiVersion(UsageRecord.class))
                .put("kind", HasMetadata.getKind(UsageRecord.class));
        return Request.post(ApiPath.of(UsageRecord.class, null), object);
    }

    private static String path(String name) {
        return ApiPath.of(UsageRecord.class, null, name);
    }

    private static void log(String name, Reply reply) {
        if (!reply.ok() && !reply.notFound() && !reply.conflict() && !reply.transientFailure()) {
            LOG.warn(
                    "UsageRecord {} could not be written, and will be tried again: {}",
                    name,
                    ObjectLog.oneLine(reply.message()));
        }
    }
}
