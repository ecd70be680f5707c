package io.merapi.cli.sim;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.files.Document;
import io.merapi.cli.files.Schema;
import io.merapi.cli.files.SnapshotFile;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Kinds;
import io.merapi.cli.state.Snapshot;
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

/** A cluster and what users' files add to it. */
public final class Scenario {
    /** On a job, group or pod of a file: how long after the start it is submitted. */
    public static final String SUBMIT_AFTER = "merapi.io/submit-after";

    private static final Set<Class<? extends HasMetadata>> WORK = Set.of(Job.class, PodGroup.class, Pod.class);

    private record Entry(Document document, Item item, Duration delay) {}

    private final List<Item> stored = new ArrayList<>();
    private final List<Entry> entries = new ArrayList<>();
    private final Set<String> ignored = new LinkedHashSet<>();
    private @Nullable Snapshot saved;

    /** {@code namespace} is for objects that name none. */
    public Scenario(List<Document> documents, String namespace) {
        for (Document document : documents) {
            SnapshotFile.begunBy(document)
                    .ifPresentOrElse(
                            begun -> saved = begun,
                            () -> Kinds.of(document.json())
                                    .ifPresentOrElse(kind -> add(document, kind, namespace), () -> ignore(document)));
        }
    }

    private void ignore(Document document) {
        String kind = document.json().path("kind").asText();
        if (document.json().path("apiVersion").asText().contains("volcano.sh")
                && !Set.of("CronJob", "JobFlow", "JobTemplate", "Command").contains(kind)) {
            throw document.fault("/kind", "there is no kind " + document.title());
        }
        ignored.add(document.title());
    }

    private void add(Document document, Class<? extends HasMetadata> kind, String namespace) {
        // What a cluster has stored has been judged, and may have newer fields than are known here.
        boolean exists = document.json().at("/metadata/uid").isTextual();
        if (!exists) {
            Schema.check(document, kind);
        }
        ObjectNode metadata = document.json().withObjectProperty("metadata");
        var item = new Item(kind, document.json());
        if (item.name().isEmpty() && metadata.hasNonNull("generateName")) {
            metadata.put("name", metadata.get("generateName").asText() + (entries.size() + 1));
        }
        if (item.name().isEmpty()) {
            throw document.fault("/metadata", "metadata.name is missing");
        }
        if (!Kinds.isNamespaced(kind)) {
            metadata.remove("namespace");
        } else if (item.namespace().isEmpty()) {
            metadata.put("namespace", namespace);
        }
        if (exists) {
            stored.add(item);
        } else {
            entries.add(new Entry(document, item, delay(document, item)));
        }
    }

    private static Duration delay(Document document, Item item) {
        try {
            return item.annotation(SUBMIT_AFTER).isEmpty()
                    ? Duration.ZERO
                    : GoDurations.parse(item.annotation(SUBMIT_AFTER));
        } catch (IllegalArgumentException e) {
            throw document.fault(
                    "/metadata/annotations/" + Schema.escaped(SUBMIT_AFTER), SUBMIT_AFTER + ": " + e.getMessage());
        }
    }

    /** The cluster that the files bring, without its objects. */
    public Optional<Snapshot> saved() {
        return Optional.ofNullable(saved);
    }

    /** With the objects of the files that a cluster had stored. */
    public Snapshot onto(Snapshot base) {
        return new Snapshot(
                base.time(),
                base.setup(),
                Stream.concat(base.all().stream(), stored.stream()).toList());
    }

    /** What of the files plays no part, once they are put {@link #onto} this cluster. */
    public List<String> leftOut(Snapshot base) {
        return Stream.concat(
                        ignored.stream().map(kind -> "objects of " + kind + " are not simulated"),
                        stored.stream()
                                .filter(item ->
                                        (item.kind() == Job.class ? item.as(Job.class) : base.fact(item)).isEmpty())
                                .map(item -> Kinds.word(item.kind()) + " " + Wire.quote(item.key())
                                        + " cannot be read, and is left out"))
                .toList();
    }

    /** {@code without} says what to take out first, and {@code ofTheRest} how long jobs without a duration run. */
    public Prediction play(
            Snapshot base, Function<Snapshot, List<Item>> without, @Nullable Duration ofTheRest, Duration longest) {
        Snapshot start = onto(base);
        var simulation = new Simulation(start);
        for (String queue : List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE)) {
            simulation.apply(new Item(Queue.class, Kinds.blank(Queue.class, queue)));
        }
        without.apply(start).forEach(simulation::remove);
        simulation.letPodsEnd(ofTheRest);
        Instant horizon = start.time().plus(longest);
        // Work comes one by one, as from kubectl, and after all else.
        for (Entry entry : entries.stream()
                .filter(each -> each.delay().compareTo(longest) <= 0)
                .sorted(Comparator.comparing(Entry::delay).thenComparing(Scenario::isWork))
                .toList()) {
            if (isWork(entry) || entry.delay().isPositive()) {
                simulation.runUntil(start.time().plus(entry.delay()));
            }
            submit(simulation, entry);
        }
        return simulation.playOut(horizon).prediction();
    }

    private static boolean isWork(Entry entry) {
        return WORK.contains(entry.item().kind())
                && entry.item().text("/spec/nodeName").isEmpty();
    }

    private static void submit(Simulation simulation, Entry entry) {
        Item item = entry.item();
        boolean exists = simulation.find(item.kind(), item.key()).isPresent();
        try {
            if (exists && WORK.contains(item.kind())) {
                throw new Failure("metadata.name: " + Kinds.word(item.kind()) + " " + Wire.quote(item.name())
                        + " exists already; rename it, or replace that one with --without");
            }
            simulation.apply(item.kind() == Node.class && !exists ? registered(item) : item);
        } catch (Failure e) {
            throw entry.document().fault(String.valueOf(e.getMessage()));
        }
    }

    /** With what a kubelet would add. */
    private static Item registered(Item node) {
        ObjectNode usual = Json.object();
        usual.withObject("/metadata/labels")
                .put("kubernetes.io/hostname", node.name())
                .put("kubernetes.io/os", "linux")
                .put("kubernetes.io/arch", "amd64");
        MergePatch.apply(
                usual.withObject("/status/allocatable").put(Quantities.PODS, "110"),
                node.json().at("/status/capacity"));
        Item whole = new Item(Node.class, usual).patched(node.json());
        for (String resource : List.of(Quantities.CPU, Quantities.MEMORY)) {
            if (whole.text("/status/allocatable/" + resource).isEmpty()) {
                throw new Failure("status.allocatable: " + resource + " is missing");
            }
        }
        return whole;
    }
}
