package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaint;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRuleSpec;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintSelector;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A DeviceTaintRule, by which an administrator taints devices.
 *
 * @param selector null if the rule has none, and so applies to no device
 */
public record DeviceTaintRuleFacts(ObjectRef ref, @Nullable Selector selector, DeviceTaintFacts taint)
        implements DraFacts {

    /** A device must match every part that is not empty. Only Kubernetes 1.34 has the last two. */
    public record Selector(String driver, String pool, String device, String deviceClass, List<String> expressions) {}

    /** The kind as Kubernetes 1.36 serves it. The client library has only v1alpha3, whose fields it keeps. */
    @Group("resource.k8s.io")
    @Version("v1beta2")
    @Kind("DeviceTaintRule")
    public static final class V1beta2 extends DeviceTaintRule {}

    /** The kind as Kubernetes 1.37 serves it. */
    @Group("resource.k8s.io")
    @Version("v1")
    @Kind("DeviceTaintRule")
    public static final class V1 extends DeviceTaintRule {}

    public static DeviceTaintRuleFacts of(DeviceTaintRule rule) {
        DeviceTaintRuleSpec spec = requireNonNullElse(rule.getSpec(), new DeviceTaintRuleSpec());
        DeviceTaint taint = requireNonNullElse(spec.getTaint(), new DeviceTaint());
        return new DeviceTaintRuleFacts(
                inVersion(rule.getClass(), ObjectRef.of(rule.getMetadata())),
                spec.getDeviceSelector() == null ? null : selectorOf(spec.getDeviceSelector()),
                DeviceTaintFacts.of(taint.getKey(), taint.getValue(), taint.getEffect()));
    }

    /**
     * An API server may serve one rule in several versions. Each counts as an object of its own, so that the rule stays
     * when one of the versions is turned off.
     */
    public static ObjectRef inVersion(Class<? extends DeviceTaintRule> kind, ObjectRef rule) {
        return new ObjectRef("", rule.name(), rule.uid() + " " + HasMetadata.getVersion(kind));
    }

    private static Selector selectorOf(DeviceTaintSelector selector) {
        return new Selector(
                WireValues.textOr(selector.getDriver(), ""),
                WireValues.textOr(selector.getPool(), ""),
                WireValues.textOr(selector.getDevice(), ""),
                WireValues.textOr(selector.getDeviceClassName(), ""),
                WireValues.listOrEmpty(selector.getSelectors()).stream()
                        .filter(each -> each.getCel() != null)
                        .map(each -> WireValues.textOr(each.getCel().getExpression(), ""))
                        .toList());
    }
}
