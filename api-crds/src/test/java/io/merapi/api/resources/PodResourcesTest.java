package io.merapi.api.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.pod.PartialPod;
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

    @Test
    void aResizeCountsWithTheMostThatIsAskedGrantedOrHeld() {
        assertThat(PodResources.requests(resizing("Deferred"))).isEqualTo(Map.of("cpu", 8000L, "memory", 6L));
    }

    @Test
    void anInfeasibleResizeCountsOnlyWhatIsGrantedOrHeld() {
        assertThat(PodResources.requests(resizing("Infeasible"))).isEqualTo(Map.of("cpu", 3000L, "memory", 6L));
    }

    @Test
    void ofInitContainersOnlySidecarsAreResized() {
        PartialPod pod = new KubernetesSerialization().unmarshal("""
                spec:
                  initContainers:
                  - {name: once, resources: {requests: {cpu: 1}}}
                  - {name: side, restartPolicy: Always, resources: {requests: {cpu: 1}}}
                  containers:
                  - {name: settled, resources: {requests: {cpu: 500m}}}
                  - {name: unstarted, resources: {requests: {cpu: 250m}}}
                status:
                  initContainerStatuses:
                  - {name: once, resources: {requests: {cpu: 9}}}
                  - {name: side, resources: {requests: {cpu: 2}}}
                  containerStatuses:
                  - {name: settled, resources: {requests: {cpu: 500m}}, allocatedResources: {cpu: 500m}}
                  - {name: unstarted, allocatedResources: {cpu: 7}}
                """, PartialPod.class);
        assertThat(PodResources.requests(pod)).isEqualTo(Map.of("cpu", 2750L));
    }

    private static PartialPod resizing(String reason) {
        return new KubernetesSerialization().unmarshal("""
                spec: {containers: [{name: c, resources: {requests: {cpu: 8, memory: 1}}}]}
                status:
                  conditions: [{type: PodResizePending, status: "True", reason: %s}]
                  containerStatuses: [{name: c, resources: {requests: {cpu: 2, memory: 6}}, allocatedResources: {cpu: 3, memory: 4}}]
                """.formatted(reason), PartialPod.class);
    }

    private static PodSpec pod(String yaml) {
        return new KubernetesSerialization().unmarshal(yaml, PodSpec.class);
    }
}
