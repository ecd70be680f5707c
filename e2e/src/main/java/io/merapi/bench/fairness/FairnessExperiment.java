package io.merapi.bench.fairness;

import io.merapi.bench.results.FairnessResult;
import io.merapi.bench.results.FairnessResult.Comparison;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs each case of the fairness benchmark with and without the plugin fairshare. The results are the same on every machine. */
public record FairnessExperiment(PhillyTrace trace, int shrink, Consumer<String> progress) {
    /** The plugin's entry, with the more deeply indented lines of its arguments. */
    private static final String PLUGIN_ENTRY = "(?m)^  - name: fairshare\\n(    .*\\n)*";

    public FairnessResult run() {
        return new FairnessResult(
                SteadyDemand.cases(trace, shrink).stream()
                        .map(demand -> compare(demand.name() + ", on " + gpus(demand.gpus()), demand::run))
                        .toList(),
                compare("a light user", config -> LightUser.run(trace, config)),
                List.of(
                        compare("tenants as queues", config -> PhillyReplay.run(trace, true, shrink, config)),
                        compare("tenants as users", config -> PhillyReplay.run(trace, false, shrink, config))));
    }

    static SchedulerConfig withoutFairshare() {
        return SchedulerConfigParser.parse(SchedulerConfig.BUILT_IN.replaceAll(PLUGIN_ENTRY, ""));
    }

    private <T> Comparison<T> compare(String name, Function<SchedulerConfig, T> run) {
        progress.accept(name);
        return new Comparison<>(name, run.apply(SchedulerConfigParser.builtIn()), run.apply(withoutFairshare()));
    }

    private static String gpus(int count) {
        return count == 1 ? "one GPU" : count + " GPUs";
    }
}
