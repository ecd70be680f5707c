package io.merapi.admission.core.queue;

import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunningPodCounterTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            annotations: {merapi.io/bound-queue: q}                                            | 1
            annotations: {merapi.io/bound-queue: other, scheduling.k8s.io/group-name: g}       | 0
            annotations: {scheduling.k8s.io/group-name: g}, namespace: ns                      | 1
            annotations: {scheduling.k8s.io/group-name: g}, namespace: elsewhere               | 0
            annotations: {scheduling.k8s.io/group-name: h}, namespace: ns                      | 0
            annotations: {merapi.io/bound-queue: q}, deletionTimestamp: '2026-01-01T01:00:00Z' | 1
            annotations: {merapi.io/bound-queue: q}, deletionTimestamp: '2026-01-01T00:00:00Z' | 0
            namespace: ns                                                                      | 0
            """)
    void aPodCountsWhereItWasBoundOrElseInItsGroupsQueueUntilItsGraceIsOver(String metadata, int count) {
        var pods = new RunningPodCounter("q", Instant.parse("2026-01-01T00:00:00Z"));

        pods.addPod(yaml("metadata: {" + metadata + "}"));
        if (pods.needsGroups()) {
            pods.addGroup(yaml("metadata: {namespace: ns, name: g}, spec: {queue: q}"));
            pods.addGroup(yaml("metadata: {namespace: ns, name: h}, spec: {queue: other}"));
        }

        assertThat(pods.count()).isEqualTo(count);
    }
}
