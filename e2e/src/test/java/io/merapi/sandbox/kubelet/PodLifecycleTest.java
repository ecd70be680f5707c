package io.merapi.sandbox.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The statuses that the fake kubelet gives a pod over time. */
class PodLifecycleTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00.900Z");

    private final Pod pod = new PodBuilder()
            .withNewMetadata()
            .withName("p")
            .endMetadata()
            .withNewSpec()
            .withRestartPolicy("Never")
            .addNewInitContainer()
            .withName("setup")
            .endInitContainer()
            .addNewInitContainer()
            .withName("sidecar")
            .withRestartPolicy("Always")
            .endInitContainer()
            .addNewContainer()
            .withName("main")
            .endContainer()
            .endSpec()
            .build();

    private NodeBehavior node = NodeBehavior.HEALTHY;

    @Test
    void withoutADurationAPodRunsForEver() {
        assertThat(settleAt(0)).isEqualTo(new KubeletAction.WaitForChange());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
    }

    @Test
    void initContainersHaveEndedAndSidecarsRun() {
        settleAt(0);

        assertThat(pod.getStatus().getInitContainerStatuses())
                .extracting(ContainerStatus::getStarted)
                .containsExactly(false, true);
    }

    @Test
    void aDurationCountsFromTheExactStart() {
        annotate(PodBehavior.DURATION, "300ms");

        assertThat(settleAt(0)).isEqualTo(new KubeletAction.WaitUntil(START.plusMillis(300)));
        assertThat(settleAt(300)).isEqualTo(new KubeletAction.WaitForChange());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Succeeded");
    }

    @Test
    void restartsBackOff() {
        pod.getSpec().setRestartPolicy("Always");
        annotate(PodBehavior.DURATION, "0s");

        assertThat(settleAt(0)).isEqualTo(new KubeletAction.WaitUntil(START.plusSeconds(1)));
        assertThat(settleAt(1000)).isEqualTo(new KubeletAction.WaitUntil(START.plusSeconds(3)));
        assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
        assertThat(pod.getStatus().getContainerStatuses().getFirst().getRestartCount())
                .isEqualTo(1);
    }

    @Test
    void aDeletedPodEndsBeforeItIsRemoved() {
        settleAt(0);
        pod.getMetadata().setDeletionTimestamp(WireValues.formatTime(START.plusSeconds(30)));
        pod.getMetadata().setDeletionGracePeriodSeconds(30L);

        assertThat(settleAt(1)).isEqualTo(new KubeletAction.DeletePod());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Failed");
    }

    @ParameterizedTest
    @CsvSource({PodBehavior.DURATION + ", 30", PodBehavior.EXIT_CODE + ", 256", PodBehavior.EXIT_CODE + ", one"})
    void aBadAnnotationFailsThePodAndIsNamed(String key, String value) {
        annotate(key, value);
        settleAt(0);

        assertThat(pod.getStatus().getPhase()).isEqualTo("Failed");
        assertThat(pod.getStatus().getMessage()).contains(key, '"' + value + '"');
    }

    @Test
    void aDeadNodeConfirmsNoDeletionUntilItComesBack() {
        settleAt(0);
        node = new NodeBehavior(true, "", "", Map.of());
        pod.getMetadata().setDeletionTimestamp(WireValues.formatTime(START));

        assertThat(settleAt(60_000)).isEqualTo(new KubeletAction.WaitForChange());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Running");

        node = NodeBehavior.HEALTHY;
        assertThat(settleAt(60_000)).isEqualTo(new KubeletAction.DeletePod());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            OutOfcpu                 | cpu         | Failed  | cpu, requested: 1000, used: 4000, capacity: 4000
            OutOfpods                | cpu         | Failed  | pods, requested: 1,
            OutOfamd.com/gpu         | amd.com/gpu | Failed  | amd.com/gpu, requested: 1,
            OutOfmemory              | cpu         | Running |
            UnexpectedAdmissionError | amd.com/gpu | Failed  | cannot allocate unhealthy devices amd.com/gpu
            UnexpectedAdmissionError | cpu         | Running |
            SysctlForbidden          | cpu         | Failed  | Pod was rejected:""")
    void aRejectingNodeFailsThePodsThatItsReasonAppliesTo(String reason, String request, String phase, String words) {
        node = new NodeBehavior(false, reason, "", Map.of("cpu", 4000L));
        pod.getSpec()
                .getContainers()
                .getFirst()
                .setResources(new ResourceRequirements(null, null, Map.of(request, new Quantity("1"))));

        settleAt(0);

        assertThat(pod.getStatus().getPhase()).isEqualTo(phase);
        if (words != null) {
            assertThat(pod.getStatus().getReason()).isEqualTo(reason);
            assertThat(pod.getStatus().getMessage()).contains(words);
            assertThat(pod.getStatus().getContainerStatuses()).isEmpty();
        }
    }

    @Test
    void aPodThatHasStartedIsNotRejected() {
        settleAt(0);
        node = new NodeBehavior(false, "OutOfpods", "", Map.of());

        assertThat(settleAt(1)).isEqualTo(new KubeletAction.WaitForChange());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
    }

    private void annotate(String key, String value) {
        pod.getMetadata().getAnnotations().put(key, value);
    }

    /** Applies every status patch that is due at this time, and returns the first other action. */
    private KubeletAction settleAt(long millis) {
        KubeletAction kubeletAction = PodLifecycle.next(pod, node, START.plusMillis(millis));
        if (kubeletAction instanceof KubeletAction.PatchStatus(var status)) {
            pod.setStatus(status);
            return settleAt(millis);
        }
        return kubeletAction;
    }
}
