package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestValidator;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.Terminal;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objects of the user's files, sorted into those that a cluster had stored (they have a UID) and those to submit
 * during the simulation.
 */
public final class SimulationInput {
    /** The annotation that says how long after the start an object is submitted. */
    public static final String SUBMIT_AFTER = "merapi.io/submit-after";

    private static final Set<Class<? extends HasMetadata>> WORKLOAD_KINDS =
            Set.of(Job.class, PodGroup.class, Pod.class);

    /** An object to create or merge, {@code delay} after the start. */
    private record Submission(ManifestDocument document, StoredObject object, Duration delay) {}

    private final List<StoredObject> storedObjects = new ArrayList<>();
    private final List<Submission> submissions = new ArrayList<>();
    private final Set<String> ignoredKinds = new LinkedHashSet<>();
    private @Nullable ClusterSnapshot snapshotHeader;

    /** {@code namespace} is for objects that name none. */
    public SimulationInput(List<ManifestDocument> documents, String namespace) {
        for (ManifestDocument document : documents) {
            SnapshotFormat.readHeader(document)
                    .ifPresentOrElse(
                            header -> snapshotHeader = header,
                            () -> SchedulingKinds.of(document.json())
                                    .or(() -> newWorkloadKind(document))
                                    .ifPresentOrElse(kind -> add(document, kind, namespace), () -> ignore(document)));
        }
    }

    /** A workload that a cluster has stored is left out, because its pods stand for it. */
    private static Optional<Class<? extends HasMetadata>> newWorkloadKind(ManifestDocument document) {
        return SubmittedWorkloads.KINDS.stream()
                .filter(kind -> document.is(kind)
                        && !document.json().at("/metadata/uid").isTextual())
                .findFirst();
    }

    private static boolean isForOtherScheduler(Submission submission, ClusterSnapshot base) {
        StoredObject object = submission.object();
        return SubmittedWorkloads.KINDS.contains(object.kind())
                && !base.schedulerSettings()
                        .schedulerNames()
                        .contains(WireValues.textOr(
                                object.text("/spec/template/spec/schedulerName"), "default-scheduler"));
    }

    private void ignore(ManifestDocument document) {
        String kind = document.json().path("kind").asText();
        if (document.json().path("apiVersion").asText().contains("volcano.sh")
                && !Set.of("CronJob", "JobFlow", "JobTemplate", "Command").contains(kind)) {
            throw document.errorAt("/kind", "there is no kind " + document.quotedType());
        }
        ignoredKinds.add(document.quotedType());
    }

    private void add(ManifestDocument document, Class<? extends HasMetadata> kind, String namespace) {
        // A stored object is not validated: the API server has done that, and it may have fields newer than this
        // program.
        boolean exists = document.json().at("/metadata/uid").isTextual();
        if (!exists) {
            ManifestValidator.validate(document, kind);
        }
        ObjectNode metadata = document.json().withObjectProperty("metadata");
        if (metadata.path("name").asText().isEmpty() && metadata.hasNonNull("generateName")) {
            metadata.put("name", metadata.get("generateName").asText() + (submissions.size() + 1));
        }
        if (metadata.path("name").asText().isEmpty()) {
            throw document.errorAt("/metadata", "metadata.name is missing");
        }
        if (!SchedulingKinds.isNamespaced(kind)) {
            metadata.remove("namespace");
        } else if (metadata.path("namespace").asText().isEmpty()) {
            metadata.put("namespace", namespace);
        }
        var object = new StoredObject(kind, document.json());
        if (exists) {
            storedObjects.add(object);
        } else {
            submissions.add(new Submission(document, object, delay(document, object)));
        }
    }

    private static Duration delay(ManifestDocument document, StoredObject object) {
        try {
            return object.annotation(SUBMIT_AFTER).isEmpty()
                    ? Duration.ZERO
                    : GoDurations.parse(object.annotation(SUBMIT_AFTER));
        } catch (IllegalArgumentException e) {
            throw document.errorAt(
                    "/metadata/annotations/" + ManifestValidator.escapePointerSegment(SUBMIT_AFTER),
                    SUBMIT_AFTER + ": " + e.getMessage());
        }
    }

    /** The cluster in a file from kubectl merapi snapshot. */
    public static ClusterSnapshot readSnapshot(FileArguments files, String file, String namespace) {
        return readSnapshot(files.terminal(), file, files.documents(List.of(file)), namespace);
    }

    /** The same, for a file that has been read already. */
    public static ClusterSnapshot readSnapshot(
            Terminal terminal, String file, List<ManifestDocument> documents, String namespace) {
        var input = new SimulationInput(documents, namespace);
        ClusterSnapshot cluster = input.addStoredObjectsTo(input.snapshotHeader()
                .orElseThrow(() -> new CommandException(file + " is not from kubectl merapi snapshot")));
        input.warnings(cluster).forEach(terminal::warn);
        return cluster;
    }

    /** The time and scheduler settings of a snapshot among the files, without its objects. */
    public Optional<ClusterSnapshot> snapshotHeader() {
        return Optional.ofNullable(snapshotHeader);
    }

    /** Returns the snapshot with the stored objects of the files added. */
    public ClusterSnapshot addStoredObjectsTo(ClusterSnapshot base) {
        return new ClusterSnapshot(
                base.time(),
                base.schedulerSettings(),
                Stream.concat(base.all().stream(), storedObjects.stream()).toList());
    }

    /** Names the kinds and workloads that are not simulated, and the stored objects that cannot be parsed. */
    public List<String> warnings(ClusterSnapshot base) {
        return Stream.of(
                        ignoredKinds.stream().map(kind -> "objects of " + kind + " are not simulated"),
                        submissions.stream()
                                .filter(submission -> isForOtherScheduler(submission, base))
                                .map(submission -> HasMetadata.getKind(
                                                submission.object().kind()) + " "
                                        + WireValues.quote(submission.object().name())
                                        + " is left out, because its pods do not name the scheduler "
                                        + base.schedulerSettings()
                                                .schedulerNames()
                                                .getFirst()),
                        storedObjects.stream()
                                .filter(object -> (object.kind() == Job.class
                                                ? object.decode(Job.class)
                                                : base.factsOf(object))
                                        .isEmpty())
                                .map(object -> SchedulingKinds.kubectlName(object.kind()) + " "
                                        + WireValues.quote(object.key()) + " cannot be read, and is left out"))
                .flatMap(warnings -> warnings)
                .toList();
    }

    /**
     * Runs the simulation. {@code without} selects the objects to remove first, and {@code defaultDuration} is the run
     * time of jobs that state none.
     */
    public Simulation run(
            ClusterSnapshot base,
            Function<ClusterSnapshot, List<StoredObject>> without,
            @Nullable Duration defaultDuration,
            Duration maxVirtualTime) {
        ClusterSnapshot start = addStoredObjectsTo(base);
        var simulation = new Simulation(start);
        for (String queue : List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE)) {
            simulation.apply(new StoredObject(Queue.class, SchedulingKinds.newObject(Queue.class, queue)));
        }
        without.apply(start).forEach(simulation::remove);
        simulation.enablePodCompletion(defaultDuration);
        Instant horizon = start.time().plus(maxVirtualTime);
        // Workloads are submitted after the nodes and queues of the same instant, and one at a time, as kubectl apply
        // would.
        for (Submission submission : submissions.stream()
                .filter(each -> each.delay().compareTo(maxVirtualTime) <= 0 && !isForOtherScheduler(each, base))
                .sorted(Comparator.comparing(Submission::delay).thenComparing(SimulationInput::isWorkload))
                .toList()) {
            if (isWorkload(submission) || submission.delay().isPositive()) {
                simulation.runUntil(start.time().plus(submission.delay()));
            }
            submit(simulation, submission);
        }
        return simulation.runToCompletion(horizon);
    }

    private static boolean isWorkload(Submission submission) {
        StoredObject object = submission.object();
        return SubmittedWorkloads.KINDS.contains(object.kind())
                || (WORKLOAD_KINDS.contains(object.kind())
                        && object.text("/spec/nodeName").isEmpty());
    }

    private static void submit(Simulation simulation, Submission submission) {
        StoredObject object = submission.object();
        boolean exists = simulation.find(object.kind(), object.key()).isPresent();
        try {
            if (exists && WORKLOAD_KINDS.contains(object.kind())) {
                throw new CommandException("metadata.name: " + SchedulingKinds.kubectlName(object.kind()) + " "
                        + WireValues.quote(object.name())
                        + " exists already; rename it, or replace that one with --without");
            }
            simulation.apply(object.kind() == Node.class && !exists ? withKubeletDefaults(object) : object);
        } catch (CommandException e) {
            throw submission.document().errorAt(String.valueOf(e.getMessage()));
        }
    }

    /** Adds the labels and the allocatable resources that a kubelet reports when it registers its node. */
    private static StoredObject withKubeletDefaults(StoredObject node) {
        ObjectNode defaults = Json.object();
        defaults.withObject("/metadata/labels")
                .put("kubernetes.io/hostname", node.name())
                .put("kubernetes.io/os", "linux")
                .put("kubernetes.io/arch", "amd64");
        MergePatch.apply(
                defaults.withObject("/status/allocatable").put(Quantities.PODS, "110"),
                node.json().at("/status/capacity"));
        StoredObject defaulted = new StoredObject(Node.class, defaults).patched(node.json());
        for (String resource : List.of(Quantities.CPU, Quantities.MEMORY)) {
            if (defaulted.text("/status/allocatable/" + resource).isEmpty()) {
                throw new CommandException("status.allocatable: " + resource + " is missing");
            }
        }
        return defaulted;
    }
}
