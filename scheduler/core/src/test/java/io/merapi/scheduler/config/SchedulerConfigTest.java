package io.merapi.scheduler.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.plugins.binpack.BinpackSettings;
import io.merapi.scheduler.plugins.binpack.ResourceWeights;
import io.merapi.scheduler.plugins.gang.GangSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchedulerConfigTest {
    @Test
    void theBuiltInConfigurationDrawsNoWarning() {
        assertThat(SchedulerConfigParser.builtIn().warnings()).isEmpty();
        assertThat(SchedulerConfigParser.builtIn().plugins()).hasSize(12);
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "MERAPI_VOLCANO_DATA", matches = ".+")
    void volcanosOwnFileLoadsWithoutAWarning() throws IOException {
        var config = SchedulerConfigParser.parse(
                Files.readString(Path.of(System.getenv("MERAPI_VOLCANO_DATA"), "examples", "volcano-scheduler.conf")));
        assertThat(config.warnings()).isEmpty();
        assertThat(config.plugins()).hasSize(9);
    }

    @Test
    void argumentsAndSwitchesAreRead() {
        var config = SchedulerConfigParser.parse("""
                \uFEFF---
                actions: allocate
                tiers:
                - plugins:
                  - &quiet {name: gang, enableJobOrder: no, arguments: {gang.releaseAfter: 1m30s}}
                  - <<: *quiet
                    name: binpack
                    arguments:
                      binpack.weight: "5"
                      binpack.resources: example.com/fpga, amd.com/gpu
                      binpack.resources.amd.com/gpu: 2
                ---
                """.replace("\n", "\r\n"));
        assertThat(config.warnings()).isEmpty();
        assertThat(config.plugins())
                .extracting(SchedulerConfig.PluginEntry::settings)
                .containsExactly(
                        new GangSettings(Duration.ofSeconds(90)),
                        new BinpackSettings(
                                5,
                                new ResourceWeights(
                                        Map.of("cpu", 1, "memory", 1, "example.com/fpga", 1, "amd.com/gpu", 2))));
        assertThat(config.plugins())
                .noneMatch(pluginEntry -> pluginEntry.switches().contains(SchedulerConfig.PluginSwitch.JOB_ORDER));
    }

    @Test
    void whatVolcanoIgnoresSilentlyIsAWarningWithItsLine() {
        assertThat(SchedulerConfigParser.parse("""
                actions: enqueue, allocate, preempt
                tiers:
                - plugins:
                  - name: gang
                    enableJobOrdr: false
                  - name: binpak
                  - name: extender
                  - name: overcommit
                    arguments:
                      overcommit-factor: lots
                      overcommit_factor: 2
                teirs: []
                """).warnings())
                .containsExactly(
                        "line 5: unknown key \"enableJobOrdr\"; did you mean \"enableJobOrder\"?",
                        "line 6: unknown plugin \"binpak\" is skipped; did you mean \"binpack\"?",
                        "line 7: plugin extender is accepted but has no effect",
                        "line 10: overcommit-factor must be a number, 1 or more; its default is used",
                        "line 11: unknown key \"overcommit_factor\"; did you mean \"overcommit-factor\"?",
                        "line 12: unknown key \"teirs\"; did you mean \"tiers\"?");
    }

    @Test
    void leavingOutGangIsWorthAWarning() {
        assertThat(SchedulerConfigParser.parse("actions: allocate").warnings())
                .singleElement()
                .asString()
                .contains("gang plugin is not listed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "# nothing"                                          | line 1: the file is empty
            "#~actions: enqueue, alocate"                        | line 2: unknown action "alocate"; did you mean "allocate"?
            "actions: enqueue,,allocate"                         | line 1: actions has an empty item
            "tiers: []~action: allocate"                         | line 2: actions is missing; is "action" meant to be it?
            "actions: [allocate]"                                | line 1: actions must be plain text
            "actions: allocate~tiers: gang"                      | line 2: tiers must be a list
            "actions: allocate~tiers:~- plugins:~  - gang"       | line 4: each item of plugins must be a mapping
            "actions: allocate~tiers:~- plugins:~  - enableJobOrder: maybe" | line 4: enableJobOrder must be true or false
            "actions: allocate~tiers:~\t- plugins: []"           | line 3: not valid YAML
            "actions: allocate~---~actions: enqueue"             | line 3: a second document starts here
            "&a {actions: allocate, <<: *a}"                     | line 1: not valid YAML: aliases must name a value that has ended
            "{actions: allocate, <<: 1}"                         | line 1: the configuration must be a mapping
            """, quoteCharacter = '"')
    void aWrongFileIsRefusedWithItsLine(String lines, String message) {
        assertThatThrownBy(() -> SchedulerConfigParser.parse(lines.replace('~', '\n')))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void endlessNestingIsRefused() {
        assertThatThrownBy(() -> SchedulerConfigParser.parse("actions: " + "[".repeat(200_000)))
                .isInstanceOf(ConfigException.class);
    }
}
