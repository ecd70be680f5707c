package io.merapi.api.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Quantity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({
        "cpu,1,1000",
        "cpu,0.1,100",
        "cpu,.5,500",
        "cpu,2.,2000",
        "cpu,100u,1",
        "cpu,1n,1",
        "cpu,+1k,1000000",
        "memory,1.5Gi,1610612736",
        "memory,512m,1",
        "memory,1E,1000000000000000000",
        "memory,1E3,1000",
        "memory,15e-1,2",
        "memory,9007199254740993,9007199254740993",
        "memory,-1Ki,-1024",
        "amd.com/gpu,2,2"
    })
    void readsExactlyAndRoundsUp(String resource, String text, long amount) {
        assertThat(Quantities.amount(resource, new Quantity(text))).isEqualTo(amount);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "4g", "1K", "1 Gi", "Gi", "1e", "1.2.3", "1e999999999", "0x10"})
    void refusesWhatIsNoQuantity(String text) {
        assertThatThrownBy(() -> Quantities.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining('"' + text + '"');
    }

    @Test
    void refusesWhatALongCannotHold() {
        assertThatThrownBy(() -> Quantities.amount("memory", new Quantity("8Ei")))
                .hasMessage("memory 8Ei is too large to count");
    }

    @ParameterizedTest
    @CsvSource({
        "cpu,2000,2",
        "cpu,1500,1500m",
        "memory,0,0",
        "memory,4294967296,4Gi",
        "memory,18000000000,18G",
        "memory,1025,1025",
        "memory.deviceclass/gpu,4294967296,4Gi",
        "cores.deviceclass/gpu,1500,1500m",
        "deviceclass/storage,1024,1024",
        "pods,1024,1024"
    })
    void writesTheShortestExactForm(String resource, long amount, String text) {
        assertThat(Quantities.format(resource, amount)).isEqualTo(text);
    }
}
