package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import io.merapi.controller.core.hypernode.DiscoveryConfig;
import io.merapi.fuzz.contract.HangTimeout;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Configuration files and manifests that are built to exhaust memory or time must be rejected with a clear message.
 */
@HangTimeout
class HostileFileTest {
    private static final String HEAD = "apiVersion: v1\nkind: Node\n";

    private static void assertServicesRefuse(String text, String expectedText) {
        assertThatThrownBy(() -> SchedulerConfigParser.parse(text))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(expectedText);
        assertThatThrownBy(() -> DiscoveryConfig.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(expectedText);
        assertThatThrownBy(() -> DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(expectedText);
    }

    private static void assertCommandRefuses(String text, String expectedText) {
        assertThatThrownBy(() -> ManifestReader.read("f", text))
                .isInstanceOf(CommandException.class)
                .hasMessageContaining(expectedText);
    }

    @ParameterizedTest
    @ValueSource(strings = {"[", "{a: ", "- ", "? "})
    void deepNestingIsRefused(String opening) {
        assertServicesRefuse(opening.repeat(100_000), "nested too deeply");
        assertCommandRefuses(opening.repeat(100_000), "Nesting Depth exceeded");
    }

    @Test
    void deepJsonIsRefused() {
        assertThatThrownBy(() -> ManifestReader.read("f.json", "{\"a\":".repeat(900) + "1" + "}".repeat(900)))
                .isInstanceOf(CommandException.class)
                .hasMessageContaining("nesting depth");
    }

    @Test
    void anAliasBombIsRefused() {
        assertServicesRefuse(CostlyInputs.aliasBomb(), "with aliases written out");
        assertCommandRefuses(HEAD + CostlyInputs.aliasBomb(), "aliases repeat too much");
    }

    @Test
    void anAliasBombOfMappingsIsRefused() {
        String bomb = "a: &a {x: {x: {x: {}}}}\nb: &b [%s]\nc: [%s]"
                .formatted(CostlyInputs.repeat(1_000, "*a"), CostlyInputs.repeat(1_000, "*b"));
        assertServicesRefuse(bomb, "with aliases written out");
        assertCommandRefuses(HEAD + bomb, "aliases repeat too much");
    }

    @Test
    void anAliasBombOfALongTextIsRefused() {
        String bomb = "a: &a " + "x".repeat(60_000) + "\nb: [" + CostlyInputs.repeat(50_000, "*a") + "]";
        assertServicesRefuse(bomb, "with aliases written out");
        assertCommandRefuses(HEAD + bomb, "aliases repeat too much");
    }

    @Test
    void anAliasBombOfMergeKeysIsRefused() {
        String bomb = "a: &a {%s}\nb: &b {<<: [%s]}\nc: &c {<<: [%s]}\nd: &d {<<: [%s]}\n<<: [%s]"
                .formatted(
                        CostlyInputs.repeat(40_000, "k#: 1", ", "),
                        CostlyInputs.repeat(12, "*a"),
                        CostlyInputs.repeat(12, "*b"),
                        CostlyInputs.repeat(12, "*c"),
                        CostlyInputs.repeat(12, "*d"));
        assertServicesRefuse(bomb, "with aliases written out");
    }

    @Test
    void aFloodOfValuesIsRefused() {
        assertServicesRefuse("[" + CostlyInputs.repeat(500_000, "a") + "]", "100,000 values");
    }

    @Test
    void aHugeNumberIsNotRead() {
        assertServicesRefuse("a: " + "9".repeat(200_000), "64 KiB");
        assertCommandRefuses(HEAD + "a: !!int " + "9".repeat(200_000), "is not a number");
    }

    @Test
    void anEscapeOutOfRangeIsNotValidYaml() {
        assertServicesRefuse("a: \"\\UFFFFFFFF\"", "not valid YAML");
        assertCommandRefuses("a: \"\\UFFFFFFFF\"", "not valid YAML");
    }

    @Test
    void aFloodOfUnknownKeysGetsAFewWarnings() {
        String conf =
                "actions: allocate\ntiers: [{plugins: [{name: binpack, arguments: {binpack.resources: '%s', %s}}]}]"
                        .formatted(
                                CostlyInputs.repeat(9_000, "r#"),
                                CostlyInputs.repeat(20_000, "binpack.resources.s#: 1", ", "));
        assertThat(SchedulerConfigParser.parse(conf).warnings()).hasSize(21);
    }

    @Test
    void aLongChainOfQueuesIsAppliedFromItsRoot() {
        String chain = IntStream.range(0, 14_000)
                .mapToObj(i -> "- {name: q%d, spec: {parent: q%d}}\n".formatted(i + 1, i))
                .collect(Collectors.joining());
        assertThat(DeclaredObject.toApply(DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, chain), Map.of()))
                .extracting(DeclaredObject::name)
                .containsExactly("q1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "actions: enqueue\nactions: allocate\nmetrics: {address: SECRET}",
                "actions: allocate\nmetrics: {address: SECRET}\n---\n",
                "actions: allocate\n<<: {metrics: {address: SECRET}}"
            })
    void whateverTheSchedulerLoadsIsRedacted(String conf) {
        assertThat(SchedulerConfigParser.parse(conf).loadSource().address()).isEqualTo("SECRET");
        assertThat(ObjectRedactor.redactSchedulerConf(conf))
                .doesNotContain("SECRET")
                .contains("allocate");
    }

    @Test
    void anEndlessFileIsRefused() {
        var endless = new InputStream() {
            @Override
            public int read() {
                return 'a';
            }

            @Override
            public int read(byte[] into, int offset, int length) {
                Arrays.fill(into, offset, offset + length, (byte) 'a');
                return length;
            }
        };
        assertThatThrownBy(() -> ManifestReader.readText("-", endless))
                .isInstanceOf(CommandException.class)
                .hasMessageContaining("too much");
    }
}
