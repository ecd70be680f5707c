package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.podgroup.GangTopology.SubGroupKey;
import io.merapi.scheduler.facts.podgroup.GangTopology.SubGroupPolicyFacts;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How many pods of each of a gang's sub-groups have an assignment or have finished. */
public record SubGroupCounts(List<SubGroupPolicyFacts> policies, Map<SubGroupKey, Long> satisfied) {
    public static SubGroupCounts of(Gang gang) {
        return new SubGroupCounts(
                gang.topology().subGroupPolicies(),
                gang.satisfiedPods().stream()
                        .flatMap(pod -> Stream.ofNullable(pod.constraints.subGroup()))
                        .collect(Collectors.groupingBy(subGroupKey -> subGroupKey, Collectors.counting())));
    }

    /** How many more pods the sub-group needs before any of them may start. 0 for pods that are in no sub-group. */
    public int missingPods(@Nullable SubGroupKey subGroupKey) {
        return subGroupKey == null
                ? 0
                : (int) Math.max(
                        0, policies.get(subGroupKey.policyIndex()).size() - satisfied.getOrDefault(subGroupKey, 0L));
    }

    /** How many more complete sub-groups the subGroupPolicy at this position needs. */
    public long missingSubGroups(int policy) {
        return policies.get(policy).minSubGroups()
                - satisfied.keySet().stream()
                        .filter(subGroupKey -> subGroupKey.policyIndex() == policy && missingPods(subGroupKey) == 0)
                        .count();
    }

    public boolean hasAllRequired() {
        return IntStream.range(0, policies.size()).allMatch(policy -> missingSubGroups(policy) <= 0);
    }
}
