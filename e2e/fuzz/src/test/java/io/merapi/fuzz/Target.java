package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.merapi.admission.core.tls.PemTarget;
import io.merapi.client.WatchTargets;
import io.merapi.scheduler.devices.SelectorTarget;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Each parser, with what must hold of it for any input, and inputs to start from. */
enum Target {
    QUANTITY(text(ValueTargets::quantity)),
    DURATION(text(ValueTargets::duration)),
    CRON(text(ValueTargets::cron)),
    INDEX_RANGES(text(ValueTargets::indexRanges)),
    NAME_PATTERN(text(ValueTargets::namePattern)),
    ANNOTATION(text(ValueTargets::annotation)),
    SELECTOR(text(SelectorTarget::check)),
    SCHEDULER_CONF(text(FileTargets::schedulerConf)),
    CONTROLLER_CONF(text(FileTargets::controllerConf)),
    MANIFEST(FileTargets::manifest),
    PEM(PemTarget::check, PemTarget::seeds),
    POD_PROTOBUF(WatchTargets::protobuf, WatchTargets::protobufSeeds),
    WATCH_JSON(WatchTargets::json),
    TEMPLATE_VERDICT(text(ReviewTargets::verdict)),
    REVIEW(ReviewTargets::raw, ReviewTargets::rawSeeds),
    EDITED_REVIEW(ReviewTargets::edited, ReviewTargets::editedSeeds);

    @SuppressWarnings("ImmutableEnumChecker") // Static methods.
    private final Consumer<byte[]> oracle;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Supplier<List<byte[]>> seeds;

    Target(Consumer<byte[]> oracle) {
        this.oracle = oracle;
        this.seeds = () ->
                Seeds.of(word()).stream().map(seed -> seed.getBytes(UTF_8)).toList();
    }

    Target(Consumer<byte[]> oracle, Supplier<List<byte[]>> seeds) {
        this.oracle = oracle;
        this.seeds = seeds;
    }

    private static Consumer<byte[]> text(Consumer<String> oracle) {
        return input -> oracle.accept(new String(input, UTF_8));
    }

    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Throws if the parser breaks its contract. */
    void check(byte[] input) {
        oracle.accept(input);
    }

    List<byte[]> seeds() {
        return seeds.get();
    }
}
