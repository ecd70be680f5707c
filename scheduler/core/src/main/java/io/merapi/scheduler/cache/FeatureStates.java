package io.merapi.scheduler.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What features remember about one gang or one bucket of gangs, as kube-scheduler's CycleState holds the plugins' data.
 * Each feature keeps its own class here, so the cache need not know the features, and the state goes when its owner
 * does.
 */
public final class FeatureStates {
    /** One feature's state. It starts with its defaults when it is first asked for. */
    public interface State {
        /**
         * Called when the gang's PodGroup is deleted. Null, the default, lets a new group of the same name start
         * afresh.
         */
        default @Nullable State afterGroupDeleted() {
            return null;
        }
    }

    // There are fewer than ten, so a scan is faster and smaller than a map.
    private final List<State> states = new ArrayList<>(0);

    public <T extends State> T get(Class<T> type, Supplier<T> initial) {
        for (int position = 0; position < states.size(); position++) {
            if (type.isInstance(states.get(position))) {
                return type.cast(states.get(position));
            }
        }
        T state = initial.get();
        states.add(state);
        return state;
    }

    void groupDeleted() {
        List<State> kept = states.stream()
                .flatMap(state -> Stream.ofNullable(state.afterGroupDeleted()))
                .toList();
        states.clear();
        states.addAll(kept);
    }
}
