package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.merapi.api.Json;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import java.math.BigDecimal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Partitions and shares, measured in physical devices. */
class DeviceFractionsTest {
    private final ResourceSliceCache slices = new ResourceSliceCache();

    DeviceFractionsTest() {
        slices.put(ResourceSliceFacts.of(Json.MAPPER.convertValue(yaml("""
                metadata: {name: s}
                spec:
                  driver: d
                  nodeName: a
                  pool: {name: p, generation: 1, resourceSliceCount: 1}
                  sharedCounters:
                    - {name: card, counters: {memory: {value: 40Gi}, place-0: {value: 1}}}
                    - {name: board, counters: {lanes: {value: 4}, ports: {value: 4}}}
                  devices:
                    - {name: plain}
                    - {name: whole, consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}, place-0: {value: 1}}}]}
                    - {name: quarter, allowMultipleAllocations: true, capacity: {memory: {value: 10}, cores: {value: 100}},
                       consumesCounters: [{counterSet: card, counters: {memory: {value: 10Gi}, place-0: {value: 1}}}]}
                    - {name: half, consumesCounters: [{counterSet: board, counters: {lanes: {value: 1}, ports: {value: 3}}}]}
                """), ResourceSlice.class)));
    }

    @ParameterizedTest
    @CsvSource({"plain, 1", "whole, 1", "quarter, 0.25", "half, 0.5", "withdrawn, 1"})
    void aPartitionIsItsPartOfTheMemoryOrElseOfAllCounters(String device, double fraction) {
        assertThat(slices.fractionOf(new AllocatedDevice("r", new DeviceId("d", "p", device), false, false, Map.of())))
                .isEqualTo(fraction);
    }

    @Test
    void aShareIsItsLargestPartOfACapacity() {
        var consumed = Map.of("memory", BigDecimal.ONE, "cores", BigDecimal.valueOf(50));
        assertThat(slices.fractionOf(
                        new AllocatedDevice("r", new DeviceId("d", "p", "quarter"), false, true, consumed)))
                .isEqualTo(0.125);
    }

    @Test
    void overlappingPartitionsAddUpToOneDeviceAtMost() {
        assertThat(slices.physicalDevices(slices.devicesOf(node("a")).devices()))
                .isEqualTo(2.5);
    }
}
