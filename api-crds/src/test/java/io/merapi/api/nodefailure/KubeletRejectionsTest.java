package io.merapi.api.nodefailure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.merapi.api.pod.PartialPod;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KubeletRejectionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | OutOfcpu                 |
            true  | OutOfnvidia.com/gpu      |
            true  | NodePorts                |
            true  | NodeAffinity             |
            true  | NodeShutdown             |
            true  | TopologyAffinityError    |
            true  | UnexpectedAdmissionError | Pod was rejected: Allocate failed due to no healthy devices present
            true  | UnexpectedAdmissionError | Pod was rejected: Allocate failed due to rpc error: code = Unavailable
            false | UnexpectedAdmissionError | Pod was rejected: Allocate failed due to rpc error: code = InvalidArgument
            true  | SMTAlignmentError        | Pod was rejected: SMT Alignment Error: not enough free physical CPUs
            false | SMTAlignmentError        | Pod was rejected: SMT Alignment Error: requested 3 cpus not multiple cpus per core = 2
            true  | Evicted                  | Pod was rejected: The node had condition: [DiskPressure].
            false | Evicted                  | Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.
            false | SysctlForbidden          | Pod was rejected: forbidden sysctl
            false | AppArmor                 |
            false | PodOSNotSupported        |
            false | DeadlineExceeded         |
            false |                          |
            """)
    void aRejectionIsTheNodesFaultOrThePods(boolean ofNode, String reason, String message) {
        Pod pod = new PodBuilder()
                .withNewStatus()
                .withPhase("Failed")
                .withReason(reason)
                .withMessage(message)
                .endStatus()
                .build();

        assertThat(KubeletRejectionClassifier.isNodeAtFault(PartialPod.of(pod))).isEqualTo(ofNode);
    }
}
