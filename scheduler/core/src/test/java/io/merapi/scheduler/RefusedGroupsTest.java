package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.GroupRefusal;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusedGroupsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            denied the request: spec.queue: queue "q" does not exist; create it | QueueNotFound   | queue "q" does not exist; create it
            denied the request: spec.queue: queue "q" is Closed                 | QueueNotOpen    | queue "q" is Closed
            denied the request: spec.queue: queue "q" is a parent               | PodGroupRefused | queue "q" is a parent
            exceeded quota: groups                                              | PodGroupRefused | exceeded quota: groups
            """)
    void aPodIsToldWhyItHasNoGroupAndRunsOnceItHasOne(String refusal, String reason, String message) {
        World world = new World().nodes(1, 4);
        SimJob job = job("j", pods(1)).owner(SimJob.Owner.CREATES_NO_PODS);
        SimPod pod = world.createPod(job, job.tasks.getFirst(), 0);
        pod.annotations.put(Keys.GROUP_NAME, "");
        pod.annotations.put(GroupRefusal.ANNOTATION, refusal);

        world.publish(pod).staysQuiet();
        assertThat(pod.reason).isEqualTo(reason);
        assertThat(pod.message).endsWith(message);

        pod.annotations.clear();
        assertThat(world.add(job).publish(pod).settle().running("j")).hasSize(1);
    }
}
