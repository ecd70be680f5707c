package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PodResourcesTest {
    @Test
    void anInitContainerCountsWithTheSidecarsBeforeIt() {
        PodSpec pod = pod("""
                initContainers:
                - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1}}}
                - {resources: {requests: {cpu: 4, memory: 1}}}
                - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 2}}}
                containers:
                - resources: {requests: {cpu: 1, memory: 4}}
                - resources: {requests: {cpu: 1, memory: 8}}
                overhead: {cpu: 250m}
                """);
        assertThat(PodResources.requests(pod)).isEqualTo(Map.of("cpu", 5250L, "memory", 15L));
    }

    @Test
    void aLimitStandsInForAMissingRequest() {
        PodSpec pod = pod("containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2, amd.com/gpu: 1}}}]");
        assertThat(PodResources.requests(pod)).isEqualTo(Map.of("cpu", 1000L, "amd.com/gpu", 1L));
        assertThat(PodResources.limits(pod)).isEqualTo(Map.of("cpu", 2000L, "amd.com/gpu", 1L));
    }

    @Test
    void podLevelRequestsReplaceThoseTheyName() {
        PodSpec pod = pod("""
                resources: {requests: {cpu: 3}}
                containers: [{resources: {requests: {cpu: 1, memory: 5}}}]
                """);
        assertThat(PodResources.requests(pod)).isEqualTo(Map.of("cpu", 3000L, "memory", 5L));
    }

    @Test
    void aSumThatOverflowsIsRefused() {
        PodSpec pod =
                pod("containers: [{resources: {requests: {memory: 7Ei}}}, {resources: {requests: {memory: 7Ei}}}]");
        assertThatThrownBy(() -> PodResources.requests(pod)).hasMessage("the pod's memory is too large to count");
    }

    private static PodSpec pod(String yaml) {
        return new KubernetesSerialization().unmarshal(yaml, PodSpec.class);
    }
}
