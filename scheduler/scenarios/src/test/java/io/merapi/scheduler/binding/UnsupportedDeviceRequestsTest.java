package io.merapi.scheduler.binding;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

/** Pods that ask for DRA devices in a way that the cluster or this scheduler lacks. */
class UnsupportedDeviceRequestsTest {
    private static final String FPGA = "example.com/fpga";

    private final SchedulerFixture cluster = new SchedulerFixture().add(node("n", 4));

    private void addClass() {
        cluster.apply(
                DeviceClass.class,
                "{'metadata': {'name': 'fpga', 'uid': 'fpga'}, 'spec': {'extendedResourceName': '" + FPGA + "'}}");
    }

    @Test
    void theReasonFollowsWhetherTheApiIsServed() {
        cluster.submit(new Change.DevicesChanged(new DraApiFacts(false)))
                .add(job("j", pods(1).withPodSpec("{'resourceClaims': [{'name': 'e', 'resourceClaimName': 'gpu'}]}")))
                .advanceSeconds(60);
        assertThat(cluster.job("j").reason()).isEqualTo("Unsupported");
        assertThat(cluster.job("j").message()).contains("the cluster does not serve resource.k8s.io/v1");

        cluster.submit(new Change.DevicesChanged(new DraApiFacts(true))).advanceSeconds(60);
        assertThat(cluster.job("j").message()).contains("ResourceClaim gpu does not exist");
    }

    @Test
    void anExtendedResourceThatOnlyAClassOffersIsUnsupportedWhileTheClassExists() {
        cluster.add(job("j", pods(1).with(FPGA, 1))).assertSteadyState();
        assertThat(cluster.job("j").reason()).isEqualTo("PodTooLarge");

        addClass();
        cluster.assertSteadyState();
        assertThat(cluster.job("j").reason()).isEqualTo("Unsupported");
        assertThat(cluster.job("j").message()).contains(FPGA, "DeviceClass fpga", "in a ResourceClaim");

        cluster.delete(DeviceClass.class, "fpga").assertSteadyState();
        assertThat(cluster.job("j").reason()).isEqualTo("PodTooLarge");
    }

    @Test
    void theImplicitResourceOfAClassIsUnsupported() {
        cluster.add(job("j", pods(1).with("deviceclass.resource.kubernetes.io/fpga", 1)))
                .assertSteadyState();
        assertThat(cluster.job("j").reason()).isEqualTo("Unsupported");
    }

    @Test
    void aNodeWithADevicePluginStillOffersTheResource() {
        addClass();
        cluster.add(node("plugin", 4).with(FPGA, 1))
                .add(job("j", pods(1).with(FPGA, 1)))
                .assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactly("plugin");
    }

    @Test
    void aPodThatKubeSchedulerGaveSuchAResourceNeitherBlocksNorOverbooksItsNode() {
        addClass();
        cluster.add(job("before", pods(1))).advanceSeconds(1).addOtherSchedulersPod("n", pods(1).with(FPGA, 1));
        cluster.add(job("after", pods(2))).assertSteadyState();
        assertThat(cluster.nodesOf("after")).containsExactly("n", "n");
        assertThat(cluster.evictedPods()).isEmpty();
    }
}
