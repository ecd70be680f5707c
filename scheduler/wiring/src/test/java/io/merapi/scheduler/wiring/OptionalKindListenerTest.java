package io.merapi.scheduler.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import java.util.List;
import org.junit.jupiter.api.Test;

class OptionalKindListenerTest {
    private final ChangeQueue changeQueue = new ChangeQueue();

    @SuppressWarnings("unchecked")
    private <T extends HasMetadata> OptionalKindListener<T> listener(Class<T> kind) {
        return new OptionalKindListener<>(changeQueue, (WatchedKind<T, Change>) WatchedKinds.OPTIONAL.stream()
                .filter(watched -> watched.kind() == kind)
                .findFirst()
                .orElseThrow());
    }

    @Test
    void onlyAChangeInWhetherClaimsAreServedIsQueued() {
        changeQueue.open();
        listener(DeviceTaintRule.class).served(false, 0);
        OptionalKindListener<ResourceClaim> claims = listener(ResourceClaim.class);
        List.of(true, false, false, true, true).forEach(served -> claims.served(served, 0));

        assertThat(changeQueue.takeAll())
                .containsExactly(
                        new Change.DevicesChanged(new DraApiFacts(false)),
                        new Change.DevicesChanged(new DraApiFacts(true)));
    }

    @Test
    void aStandbyKeepsARuleWhenOneOfItsVersionsIsTurnedOff() {
        var rule = new DeviceTaintRuleFacts.V1beta2();
        rule.setMetadata(new ObjectMetaBuilder().withName("repair").withUid("u").build());
        listener(DeviceTaintRuleFacts.V1beta2.class).changed(rule);
        listener(DeviceTaintRule.class).deleted(ObjectRef.of(rule.getMetadata()), null);
        changeQueue.open();

        assertThat(changeQueue.takeAll()).containsExactly(new Change.DevicesChanged(DeviceTaintRuleFacts.of(rule)));
    }
}
