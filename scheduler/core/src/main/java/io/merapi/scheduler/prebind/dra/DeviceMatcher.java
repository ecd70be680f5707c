package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Runs the CEL selectors of a request, and those of its DeviceClass, on a device. */
record DeviceMatcher(Map<String, DeviceClassFacts> classes, CompiledSelectorCache selectors) {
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
