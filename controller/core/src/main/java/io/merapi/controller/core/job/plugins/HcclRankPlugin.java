package io.merapi.controller.core.job.plugins;

import io.merapi.api.batch.PluginFlags;
import java.util.stream.Stream;

/** Annotates a pod with its rank, for the Huawei collective communication library. */
record HcclRankPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    private static final String RANK_INDEX = "hccl/rankIndex";

    @Override
    public void editPod(PodEditor pod) {
        if (!pod.annotations().has(RANK_INDEX)) {
            Stream.concat(
                            pod.containers().stream().flatMap(container -> container.env("RANK").stream()),
                            hosts.rank(pod, flags.text("master"), flags.text("worker")).stream()
                                    .mapToObj(Integer::toString))
                    .findFirst()
                    .ifPresent(rank -> pod.annotations().put(RANK_INDEX, rank));
        }
    }
}
