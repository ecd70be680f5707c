package io.merapi.api.crd;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.usage.UsageRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;

/** Loads the generated CRD manifests from this module's jar. */
public final class Crds {
    public static final List<Class<? extends HasMetadata>> VOLCANO_KINDS = List.of(
            Job.class,
            PodGroup.class,
            Queue.class,
            Command.class,
            CronJob.class,
            JobFlow.class,
            JobTemplate.class,
            HyperNode.class);

    public static final List<Class<? extends HasMetadata>> KINDS = Stream.concat(
                    VOLCANO_KINDS.stream(),
                    Stream.of(GpuKind.class, QueuePolicy.class, NodeReservation.class, UsageRecord.class))
            .toList();

    private Crds() {}

    public static String yaml(Class<? extends HasMetadata> kind) {
        String path = "/META-INF/fabric8/" + HasMetadata.getFullResourceName(kind) + "-v1.yml";
        try (InputStream manifest = requireNonNull(Crds.class.getResourceAsStream(path), path)) {
            return new String(manifest.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
