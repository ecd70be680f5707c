package io.merapi.scheduler.status;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reason on a pod for which the controller could not create a PodGroup. */
class RefusedPodGroupTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            denied the request: spec.queue: queue "q" does not exist; create it | QueueNotFound   | queue "q" does not exist; create it
            denied the request: spec.queue: queue "q" is Closed                 | QueueNotOpen    | queue "q" is Closed
            denied the request: spec.queue: queue "q" is a parent               | PodGroupRefused | queue "q" is a parent
            spec.queue: namespace "ns" may not use queue "q"; it may use r      | NamespaceNotAllowed | it may use r
            spec.priorityClassName: QueuePolicy "q" does not allow it           | PriorityClassNotAllowed | does not allow it
            exceeded quota: groups                                              | PodGroupRefused | exceeded quota: groups
            """)
    void aPodShowsWhyItHasNoGroupAndRunsOnceItHasOne(String refusal, String reason, String message) {
        SchedulerFixture cluster = new SchedulerFixture().addNodes(1, 4);
        JobWrapper job = job("j", pods(1)).owner(JobWrapper.PodOwner.CREATES_NO_PODS);
        PodWrapper pod = cluster.createPod(job, job.tasks.getFirst(), 0);
        pod.annotations.put(Keys.GROUP_NAME, "");
        pod.annotations.put(PodGroupRefusal.ANNOTATION, refusal);

        cluster.update(pod).assertSteadyState();
        assertThat(pod.reason()).isEqualTo(reason);
        assertThat(pod.message()).endsWith(message);

        pod.annotations.clear();
        assertThat(cluster.add(job).update(pod).runUntilIdle().runningPods("j")).hasSize(1);
    }
}
