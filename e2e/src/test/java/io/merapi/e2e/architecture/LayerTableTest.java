package io.merapi.e2e.architecture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of layers.txt, on a small table. */
class LayerTableTest {
    private final LayerTable table =
            new LayerTable("a", List.of("cache config", "plugins.*", "plugins.drf uses plugins.gang", "plugins", "."));

    @ParameterizedTest
    @CsvSource({
        "a,                    a.cache,               true",
        "a.cache,              a,                     false",
        "a.cache,              a.config,              false",
        "a.plugins,            a.plugins.gang,        true",
        "a.plugins.gang,       a.plugins,             false",
        "a.plugins.gang,       a.plugins.drf,         false",
        "a.plugins.drf,        a.plugins.gang,        true",
        "a.plugins.gang,       a.plugins.gang.order,  true",
        "a.plugins.gang.order, a.plugins.gangs.order, false"
    })
    void aPackageUsesOnlyLowerLayersAndWhatIsDeclared(String from, String to, boolean allowed) {
        assertThat(table.allows(from, to)).isEqualTo(allowed);
    }

    @Test
    void aSubpackageNeedsItsOwnEntryUnlessAWildcardCoversIt() {
        assertThat(List.of("a.cache.node", "a.other", "a.plugins.binpack"))
                .filteredOn(table::hasLayerFor)
                .containsExactly("a.plugins.binpack");
    }

    @Test
    void anEntryWithoutAPackageIsFound() {
        assertThat(table.unusedEntries(Set.of("a", "a.cache", "a.plugins", "a.plugins.gang")))
                .containsExactly("a.config");
    }

    @Test
    void aNewModuleIsToldWhereToAddItsTable() {
        assertThatThrownBy(() -> LayerTable.of(new MavenModule("new/module")))
                .hasMessageContainingAll("[new/module]", LayerTable.FILE);
    }
}
