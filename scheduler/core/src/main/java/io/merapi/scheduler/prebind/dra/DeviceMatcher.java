package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.DeviceTaintFacts;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Says whether a device is one that a request asks for and may have, whoever uses it now. */
record DeviceMatcher(
        Map<String, DeviceClassFacts> classes, CompiledSelectorCache selectors, DeviceTaintRules taintRules) {
    /** The class's selectors run first, so that the request's selectors see only devices of that class. */
    SelectorResult evaluate(
            ResourceClaimFacts claim, DeviceRequestFacts.SubRequest subRequest, DeviceWithSelectorCache published) {
        SelectorResult ofClass = evaluate(
                requireNonNull(classes.get(subRequest.deviceClass())).selectors(),
                published,
                () -> "DeviceClass " + subRequest.deviceClass());
        return ofClass.matches()
                ? evaluate(
                        subRequest.selectors(),
                        published,
                        () -> ResourceClaimValidator.requestName(claim, subRequest.name()))
                : ofClass;
    }

    SelectorResult evaluate(ChosenDevice choice) {
        return evaluate(choice.claim(), choice.subRequest(), choice.device());
    }

    /** What keeps the request from having a device that its selectors match, even if nobody uses that. Or null. */
    @Nullable
    DeviceObstacle obstacle(ChosenDevice choice) {
        String capacity = choice.insufficientCapacity();
        if (capacity != null) {
            return new DeviceObstacle(DeviceObstacle.Kind.TOO_SMALL, capacity);
        }
        if (choice.device().facts.hasBindingConditions()) {
            return new DeviceObstacle(DeviceObstacle.Kind.BINDING_CONDITIONS, "");
        }
        String taint = firstTaint(choice.device(), each -> !tolerates(choice.subRequest(), each));
        return taint == null ? null : new DeviceObstacle(DeviceObstacle.Kind.TAINT, taint);
    }

    /** False also if the class does not exist, or one of its selectors fails. */
    boolean matchesClass(String name, DeviceWithSelectorCache published) {
        DeviceClassFacts deviceClass = classes.get(name);
        return deviceClass != null && matchesAll(deviceClass.selectors(), published);
    }

    /** A taint for which kube-controller-manager would at once evict a pod that used this allocation, or null. */
    @Nullable
    String evictingTaint(ResourceClaimFacts claim, DeviceAllocation allocation, ResourceSliceCache slices) {
        for (AllocatedDevice result : allocation.results()) {
            DeviceWithSelectorCache published = slices.device(result.id());
            String taint = published == null
                    ? null
                    : firstTaint(
                            published,
                            each -> each.evictsPods()
                                    && claim.spec().requests().stream()
                                            .flatMap(request -> request.subRequests().stream())
                                            .noneMatch(subRequest ->
                                                    subRequest.name().equals(result.request())
                                                            && tolerates(subRequest, each)));
            if (taint != null) {
                return taint;
            }
        }
        return null;
    }

    /** The first such taint of the device, with the rule that it comes from, or null. */
    private @Nullable String firstTaint(DeviceWithSelectorCache published, Predicate<DeviceTaintFacts> which) {
        for (DeviceTaintFacts taint : published.facts.taints()) {
            if (which.test(taint)) {
                return taint.toString();
            }
        }
        for (DeviceTaintRuleFacts rule : taintRules.naming(published.facts.id())) {
            DeviceTaintRuleFacts.Selector selector = requireNonNull(rule.selector());
            if (which.test(rule.taint())
                    && (selector.deviceClass().isEmpty() || matchesClass(selector.deviceClass(), published))
                    && matchesAll(selector.expressions(), published)) {
                return rule.taint() + " of DeviceTaintRule " + rule.ref().name();
            }
        }
        return null;
    }

    private static boolean tolerates(DeviceRequestFacts.SubRequest subRequest, DeviceTaintFacts taint) {
        return subRequest.tolerations().stream().anyMatch(toleration -> toleration.tolerates(taint));
    }

    private boolean matchesAll(List<String> expressions, DeviceWithSelectorCache published) {
        return expressions.stream()
                .allMatch(
                        expression -> published.evaluate(expression, selectors).matches());
    }

    private SelectorResult evaluate(
            List<String> expressions, DeviceWithSelectorCache published, Supplier<String> owner) {
        for (String expression : expressions) {
            SelectorResult result = published.evaluate(expression, selectors);
            if (result.failure() != null) {
                return SelectorResult.failed("have a device for which "
                        + ResourceClaimValidator.selectorError(expression, owner.get(), result.failure()));
            }
            if (!result.matches()) {
                return result;
            }
        }
        return SelectorResult.MATCH;
    }
}
