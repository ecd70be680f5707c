package io.merapi.sandbox.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.merapi.api.Wire;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @Test
    void withoutADurationAPodRunsForEver() {
        assertThat(settleAt(0)).isEqualTo(new Step.Rest());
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
        annotate(Script.DURATION, "300ms");

        assertThat(settleAt(0)).isEqualTo(new Step.WaitUntil(START.plusMillis(300)));
        assertThat(settleAt(300)).isEqualTo(new Step.Rest());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Succeeded");
    }

    @Test
    void restartsBackOff() {
        pod.getSpec().setRestartPolicy("Always");
        annotate(Script.DURATION, "0s");

        assertThat(settleAt(0)).isEqualTo(new Step.WaitUntil(START.plusSeconds(1)));
        assertThat(settleAt(1000)).isEqualTo(new Step.WaitUntil(START.plusSeconds(3)));
        assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
        assertThat(pod.getStatus().getContainerStatuses().getFirst().getRestartCount())
                .isEqualTo(1);
    }

    @Test
    void aDeletedPodEndsBeforeItIsRemoved() {
        settleAt(0);
        pod.getMetadata().setDeletionTimestamp(Wire.time(START.plusSeconds(30)));
        pod.getMetadata().setDeletionGracePeriodSeconds(30L);

        assertThat(settleAt(1)).isEqualTo(new Step.Remove());
        assertThat(pod.getStatus().getPhase()).isEqualTo("Failed");
    }

    @ParameterizedTest
    @CsvSource({Script.DURATION + ", 30", Script.EXIT_CODE + ", 256", Script.EXIT_CODE + ", one"})
    void aBadAnnotationFailsThePodAndIsNamed(String key, String value) {
        annotate(key, value);
        settleAt(0);

        assertThat(pod.getStatus().getPhase()).isEqualTo("Failed");
        assertThat(pod.getStatus().getMessage()).contains(key, '"' + value + '"');
    }

    private void annotate(String key, String value) {
        pod.getMetadata().getAnnotations().put(key, value);
    }

    /** Applies each report that is due, and returns the step after them. */
    private Step settleAt(long millis) {
        Step step = PodLifecycle.next(pod, START.plusMillis(millis));
        if (step instanceof Step.Report(var status)) {
            pod.setStatus(status);
            return settleAt(millis);
        }
        return step;
    }
}
