package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.HashMap;
import java.util.Map;

/**
 * A device in a ResourceSlice, with the cached results of the selectors that were run on it. It is replaced when the
 * slice changes.
 */
final class DeviceWithSelectorCache {
    private static final int MAX_CACHED_RESULTS = 64;

    final ResourceSliceFacts slice;
    final DeviceFacts facts;
    private final Map<String, SelectorResult> results = new HashMap<>(2);

    DeviceWithSelectorCache(ResourceSliceFacts slice, DeviceFacts facts) {
        this.slice = slice;
        this.facts = facts;
    }

    SelectorResult evaluate(String expression, CompiledSelectorCache selectors) {
        SelectorResult result = results.get(expression);
        if (result == null) {
            if (results.size() == MAX_CACHED_RESULTS) {
                results.clear();
            }
            result = selectors.compiled(expression).test(facts);
            results.put(expression, result);
        }
        return result;
    }
}
