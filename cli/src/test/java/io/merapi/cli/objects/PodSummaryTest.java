package io.merapi.cli.objects;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.cli.redaction.ObjectRedactor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The status and the exit code of a pod, after redaction. */
class PodSummaryTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Pending          |     | phase: Pending
            ImagePullBackOff |     | phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]
            CrashLoopBackOff | 3   | phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]
            Running          |     | phase: Running, containerStatuses: [{state: {terminated: {reason: Completed, exitCode: 0}}}, {state: {running: {}}}]
            Completed        | 0   | phase: Succeeded, containerStatuses: [{state: {terminated: {reason: Completed, exitCode: 0}}}]
            OOMKilled        | 137 | phase: Failed, containerStatuses: [{state: {terminated: {reason: Completed, exitCode: 0}}}, {state: {terminated: {reason: OOMKilled, exitCode: 137}}}]
            Error            | 1   | phase: Failed, initContainerStatuses: [{state: {terminated: {reason: Error, exitCode: 1}}}], containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
            Running          |     | phase: Running, initContainerStatuses: [{state: {terminated: {reason: Completed, exitCode: 0}}}], containerStatuses: [{state: {running: {}}}]
            Evicted          |     | phase: Failed, reason: Evicted
            """)
    void theContainerThatHasFailedDecides(String status, Integer exitCode, String fields) {
        ObjectNode pod = new KubernetesSerialization().unmarshal("status: {" + fields + "}", ObjectNode.class);

        assertThat(PodSummary.of(ObjectRedactor.redact(Pod.class, pod)))
                .extracting(PodSummary::status, PodSummary::exitCode)
                .containsExactly(status, exitCode);
    }
}
