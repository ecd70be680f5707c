package io.merapi.controller.core.hypernode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The parsing of the networkTopologyDiscovery configuration. */
class DiscoveryConfigTest {
    static DiscoveryConfig labels(String types) {
        return DiscoveryConfig.parse(
                "networkTopologyDiscovery: [{source: label, enabled: true, config: {networkTopologyTypes: {" + types
                        + "}}}]");
    }

    @Test
    void labelsAreReadFromTheTopDownAndOtherSourcesAreWarnedOf() {
        DiscoveryConfig config = DiscoveryConfig.parse("""
    networkTopologyDiscovery:
      - {source: ufm, enabled: true, interval: 10m, credentials: {secretRef: {name: s}}, config: {insecureSkipVerify: true}}
      - {source: roce, enabled: false}
      - source: label
        enabled: yes
        config:
          networkTopologyTypes:
            gpu: [{nodeLabel: example.com/hall}, {nodeLabel: rack}, &host {nodeLabel: kubernetes.io/hostname}]
            cpu: [{nodeLabel: tor}, *host]
    """);

        assertThat(config.enabled()).isTrue();
        assertThat(config.topologies())
                .isEqualTo(Map.of("gpu", List.of("rack", "example.com/hall"), "cpu", List.of("tor")));
        assertThat(config.warnings())
                .singleElement()
                .asString()
                .startsWith("networkTopologyDiscovery[0]: the source \"ufm\" is not supported");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "networkTopologyDiscovery:", "networkTopologyDiscovery: [{source: label, config: 7}]"})
    void discoveryIsOffUnlessEnabled(String text) {
        assertThat(DiscoveryConfig.parse(text)).isEqualTo(DiscoveryConfig.OFF);
    }

    @Test
    void likelyMistakesAreWarnedOf() {
        assertThat(labels("a: [{nodeLabel: hall}, {nodeLabel: rack}]").warnings())
                .singleElement()
                .asString()
                .contains("\"rack\" makes no tier");
        assertThat(DiscoveryConfig.parse("networkTopologyDiscovery: [{source: label, enable: true}]")
                        .warnings())
                .singleElement()
                .asString()
                .endsWith("did you mean \"enabled\"?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        networkTopologyDiscovery: [                                | line 1 is not valid YAML
        words                                                      | the file must be a map
        networkTopologyDiscovery: {source: label}                  | networkTopologyDiscovery must be a list
        networkTopologyDiscovery: &loop [{source: *loop}]          | line 1 is not valid YAML: aliases must name a value that has ended
            networkTopologyDiscovery: [{source: [label]}]                | networkTopologyDiscovery[0].source must be a single value
        networkTopologyDiscovery: [{source: label, enabled: 2}]    | networkTopologyDiscovery[0].enabled: "2" is neither true nor false
        networkTopologyDiscovery: [{source: label, enabled: true}] | networkTopologyDiscovery[0].config.networkTopologyTypes must map
        """)
    void aFaultNamesItsPlace(String text, String fault) {
        assertThatThrownBy(() -> DiscoveryConfig.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith(fault);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        a: [{nodeLabel: x}, {nodeLabel: x}] | a[1].nodeLabel: "x" is listed twice
        a: [{nodeLabel: a b}]               | a[0].nodeLabel: "a b" is not the key of a label
        a: [{label: x}]                     | a[0].nodeLabel: "" is not the key of a label
        a: [rack]                           | a[0] must be a map with nodeLabel
        """)
    void aBadTopologyIsRefused(String types, String fault) {
        assertThatThrownBy(() -> labels(types)).hasMessageEndingWith(fault);
    }
}
