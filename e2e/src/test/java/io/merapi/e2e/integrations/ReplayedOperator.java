package io.merapi.e2e.integrations;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.List;
import java.util.stream.IntStream;

/** Makes the API calls that a third-party operator would make, so that the test needs no binary of it. */
record ReplayedOperator(IntegrationFixture fixture) implements Operator {
    @Override
    public void writesPodGroup(String name, HasMetadata owner, String spec) {
        var groups = fixture.cluster().client().resources(PodGroup.class);
        // A conflict with the scheduler's status is tried again, as controllers do.
        fixture.cluster().eventually(() -> {
            PodGroup stored = groups.withName(name).get();
            PodGroup group = stored == null ? new PodGroup() : stored;
            group.setSpec(spec(fixture, spec));
            if (stored == null) {
                group.getMetadata().setName(name);
                group.getMetadata().setAnnotations(owner.getMetadata().getAnnotations());
                group.getMetadata().setOwnerReferences(OperatorPods.ownerReferences(owner));
                groups.resource(group).create();
            } else {
                groups.resource(group).update();
            }
        });
    }

    static PodGroupSpec spec(IntegrationFixture fixture, String yaml) {
        return fixture.cluster()
                .client()
                .getKubernetesSerialization()
                .unmarshal("---\n{" + yaml + "}", PodGroupSpec.class);
    }

    @Override
    public void deletesPodGroup(String name) {
        fixture.cluster().client().resources(PodGroup.class).withName(name).delete();
    }

    @Override
    public void scalesPodsTo(int count, OperatorPods operatorPods) {
        List<Pod> pods = fixture.podsMatching(operatorPods.selector());
        pods.stream()
                .skip(count)
                .forEach(pod -> fixture.cluster().client().resource(pod).delete());
        IntStream.range(pods.size(), count)
                .forEach(_ ->
                        fixture.cluster().client().resource(operatorPods.pod()).create());
    }

    @Override
    public HasMetadata createsChild(String kind, HasMetadata owner, String annotation) {
        return fixture.submit(
                """
                apiVersion: %s
                kind: %s
                metadata: {generateName: %s-, annotations: {%s: x}}
                """.formatted(owner.getApiVersion(), kind, owner.getMetadata().getName(), annotation));
    }

    @Override
    public void writesStatus(HasMetadata object, String path) {}

    @Override
    public void close() {}
}
