package io.merapi.api.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuPodTemplateTest {
    private static <T> T parse(String json, Class<T> type) throws JsonProcessingException {
        return Json.MAPPER.readValue(json.replace('\'', '"'), type);
    }

    private static ResolvedGpuKind kind(String spec) throws JsonProcessingException {
        return ResolvedGpuKind.of("k", parse(spec, GpuKindSpec.class), List.of());
    }

    private static JsonNode container(String memory, ResolvedGpuKind kind) throws JsonProcessingException {
        JsonNode template = parse("""
                {'metadata': {'annotations': {
                   'merapi.io/image.amd': 'rocm', 'merapi.io/env.amd.MERAPI_GPU_MEMORY_FRACTION': '9'}},
                 'spec': {'containers': [{
                   'env': [{'name': 'OWN', 'value': 'x'}, {'name': 'MERAPI_GPU_MEMORY_BYTES', 'value': '1'}],
                   'resources': {'limits': {'merapi.io/gpu': 1, 'merapi.io/gpu-memory': '%s'}}}]}}
                """.formatted(memory), JsonNode.class);
        return GpuPodTemplate.of(template).orElseThrow().forKind(kind).at("/spec/containers/0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            20Gi | 64Gi | 8 | BYTES=21474836480 FRACTION=0.3125 OWN=x
            0    | 64Gi | 8 | BYTES=8589934592 FRACTION=0.125 OWN=x
            64Gi | 64Gi | 8 | BYTES=68719476736 FRACTION=1 OWN=x
            8Gi  | 12Gi | 2 | BYTES=8589934592 FRACTION=0.6666 OWN=x
            1Mi  | 64Gi | 2 | BYTES=1048576 FRACTION=0.00001525 OWN=x
            20Gi | 64Gi | 1 | BYTES=68719476736 FRACTION=1 OWN=x
            0    | 0    | 4 | FRACTION=0.25 OWN=x
            """)
    void theBudgetComesFirstAndCannotBeOverridden(String asked, String card, int sharedBy, String variables)
            throws JsonProcessingException {
        var kind = kind("{'resourceName': 'amd.com/gpu', 'memory': '%s', 'sharedBy': %d}".formatted(card, sharedBy));

        assertThat(container(asked, kind)
                        .path("env")
                        .valueStream()
                        .map(variable -> variable.path("name").asText().replace("MERAPI_GPU_MEMORY_", "") + "="
                                + variable.path("value").asText())
                        .collect(Collectors.joining(" ")))
                .isEqualTo(variables);
    }

    @Test
    void aKindsOwnVendorSelectsTheImage() throws JsonProcessingException {
        var kind = kind("{'resourceName': 'example.com/dri', 'vendor': 'amd', 'memory': '8Gi'}");
        var request = new GpuRequest(1, 0, List.of(), List.of("amd"));

        assertThat(request.eligibleKinds(List.of(kind))).containsExactly(kind);
        assertThat(Json.text(kind.spec())).contains("\"vendor\":\"amd\"");
        assertThat(container("0", kind).path("image").asText()).isEqualTo("rocm");
    }

    @Test
    void aSpecWithoutAVendorHasTheRevisionThatWaitingPodsWereStoredWith() throws JsonProcessingException {
        String stored = "{\"resourceName\":\"amd.com/gpu\",\"unifiedMemory\":true}";

        assertThat(kind(stored).revision()).isEqualTo(Integer.toHexString(stored.hashCode()));
    }

    @Test
    void theRevisionFollowsTheSizeOfASharedCardOnly() throws JsonProcessingException {
        GpuKindSpec spec = parse("{'resourceName': 'amd.com/gpu'}", GpuKindSpec.class);

        assertThat(new ResolvedGpuKind("k", spec, 61, 8, false, false).revision())
                .isNotEqualTo(new ResolvedGpuKind("k", spec, 64, 8, false, false).revision());
        assertThat(new ResolvedGpuKind("k", spec, 61, 1, false, false).revision())
                .isEqualTo(spec.revision());
    }
}
