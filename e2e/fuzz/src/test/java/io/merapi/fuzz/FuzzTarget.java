package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.merapi.admission.core.tls.PemTarget;
import io.merapi.client.watch.WatchTargets;
import io.merapi.scheduler.prebind.dra.SelectorTarget;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The fuzz targets. Each pairs a parser's contract, which must hold for any input, with seed inputs to mutate. */
enum FuzzTarget {
    QUANTITY(asText(ValueTargets::quantity)),
    DURATION(asText(ValueTargets::duration)),
    CRON(asText(ValueTargets::cron)),
    INDEX_RANGES(asText(ValueTargets::indexRanges)),
    NAME_PATTERN(asText(ValueTargets::namePattern)),
    ANNOTATION(asText(ValueTargets::annotation)),
    VGPU(asText(VgpuTarget::check)),
    SELECTOR(asText(SelectorTarget::check)),
    SCHEDULER_CONF(asText(FileTargets::schedulerConf)),
    CONTROLLER_CONF(asText(FileTargets::controllerConf)),
    MANIFEST(FileTargets::manifest),
    PEM(PemTarget::check, PemTarget::seeds),
    POD_PROTOBUF(WatchTargets::protobuf, WatchTargets::protobufSeeds),
    WATCH_JSON(WatchTargets::json),
    TEMPLATE_VERDICT(asText(ReviewTargets::verdict)),
    REVIEW(ReviewTargets::raw, ReviewTargets::rawSeeds),
    EDITED_REVIEW(ReviewTargets::edited, ReviewTargets::editedSeeds);

    @SuppressWarnings("ImmutableEnumChecker") // Static methods.
    private final Consumer<byte[]> contract;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Supplier<List<byte[]>> seeds;

    FuzzTarget(Consumer<byte[]> contract) {
        this.contract = contract;
        this.seeds = () -> SeedFiles.read(targetName()).stream()
                .map(seed -> seed.getBytes(UTF_8))
                .toList();
    }

    FuzzTarget(Consumer<byte[]> contract, Supplier<List<byte[]>> seeds) {
        this.contract = contract;
        this.seeds = seeds;
    }

    private static Consumer<byte[]> asText(Consumer<String> contract) {
        return input -> contract.accept(new String(input, UTF_8));
    }

    String targetName() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Throws if the parser breaks its contract. */
    void check(byte[] input) {
        contract.accept(input);
    }

    List<byte[]> seeds() {
        return seeds.get();
    }
}
