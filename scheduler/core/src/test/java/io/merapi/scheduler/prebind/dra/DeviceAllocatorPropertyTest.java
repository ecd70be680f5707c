package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.NodeFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Compares the allocator with a search of every assignment, on random devices that are shared, partitioned and tainted at
 * once. kube-scheduler 1.34 is no reference for those. {@code -Dseeds=N} runs more cases.
 */
class DeviceAllocatorPropertyTest {
    private static final int DEVICES = 5;
    private static final int COUNTER = 4;

    /** It consumes {@code counted} of one of two counter sets. */
    private record Device(int memory, boolean shared, int set, int counted, boolean tainted, int numa) {
        static Device random(Random random) {
            return new Device(
                    2 * random.nextInt(2, 4),
                    random.nextInt(3) == 0,
                    random.nextInt(2),
                    random.nextInt(4),
                    random.nextInt(6) == 0,
                    random.nextInt(3));
        }

        String toYaml(int index) {
            return """
                    %d, allowMultipleAllocations: %s, attributes: {numa: {int: %d}}, taints: [%s], consumesCounters: [%s],
                      capacity: {memory: {value: %d, requestPolicy: {default: 2, validRange: {min: 2, step: 2}}}}""".formatted(
                            index,
                            shared,
                            numa,
                            tainted ? "{key: k, effect: NoSchedule}" : "",
                            counted == 0 ? "" : "{counterSet: s%d, counters: {c: {value: %d}}}".formatted(set, counted),
                            memory);
        }
    }

    private record Request(int count, int memory, boolean tolerates) {
        static Request random(Random random) {
            return new Request(random.nextInt(4) == 0 ? 2 : 1, random.nextInt(1, 6), random.nextBoolean());
        }

        String toYaml(int index) {
            return request(
                    "r" + index,
                    "count: %d, capacity: {requests: {memory: %d}}, tolerations: [%s]"
                            .formatted(count, memory, tolerates ? "{operator: Exists}" : ""));
        }
    }

    /** The first request is allocated alone. The others are one claim, whose last two have the constraint, if any. */
    private record Case(List<Device> devices, List<Request> requests, String constraint) {
        /** Each request's devices are a bit set. */
        boolean canBeCompleted(List<Integer> given) {
            return isValid(given)
                    && (given.size() == requests.size()
                            || IntStream.range(0, 1 << DEVICES)
                                    .anyMatch(next -> canBeCompleted(Stream.concat(given.stream(), Stream.of(next))
                                            .toList())));
        }

        boolean isValid(List<Integer> given) {
            int[] counters = new int[2];
            var constrained = new ArrayList<Integer>();
            for (int d = 0; d < DEVICES; d++) {
                Device device = devices.get(d);
                int users = 0;
                int memory = 0;
                for (int r = 0; r < given.size(); r++) {
                    Request request = requests.get(r);
                    if ((given.get(r) >> d & 1) == 1) {
                        if (device.tainted() && !request.tolerates()) {
                            return false;
                        }
                        users++;
                        memory += request.memory() + request.memory() % 2;
                        if (r >= 2) {
                            constrained.add(device.numa());
                        }
                    }
                }
                if (memory > device.memory() || (users > 1 && !device.shared())) {
                    return false;
                }
                counters[device.set()] += users > 0 ? device.counted() : 0;
            }
            long values = constrained.stream().distinct().count();
            return IntStream.range(0, given.size())
                            .allMatch(r -> Integer.bitCount(given.get(r))
                                    == requests.get(r).count())
                    && Math.max(counters[0], counters[1]) <= COUNTER
                    && (!constraint.equals("matchAttribute") || values <= 1)
                    && (!constraint.equals("distinctAttribute") || values == constrained.size());
        }
    }

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    @Test
    void findsAValidAllocationExactlyWhenThereIsOne() {
        int seeds = Integer.getInteger("seeds", 1000);
        int found = 0;
        for (int seed = 0; seed < seeds; seed++) {
            var random = new Random(new SplittableRandom(seed).nextLong());
            var example = new Case(
                    Stream.generate(() -> Device.random(random)).limit(DEVICES).toList(),
                    Stream.generate(() -> Request.random(random)).limit(4).toList(),
                    List.of("", "", "matchAttribute", "distinctAttribute").get(random.nextInt(4)));
            found += check(example, "seed " + seed + ": " + example) ? 1 : 0;
        }
        assertThat(found).isBetween(seeds / 10, seeds * 9 / 10);
    }

    private boolean check(Case example, String description) {
        NodeFacts node = node("a");
        dra.slice(
                "s",
                "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}, sharedCounters: [{name: s0, counters: {c: {value: %d}}}, {name: s1, counters: {c: {value: %d}}}]"
                        .formatted(COUNTER, COUNTER),
                IntStream.range(0, DEVICES)
                        .mapToObj(d -> example.devices().get(d).toYaml(d))
                        .toArray(String[]::new));
        List<String> requests = IntStream.range(0, 4)
                .mapToObj(r -> example.requests().get(r).toYaml(r))
                .toList();
        dra.claim("first", "requests: " + requests.subList(0, 1));
        dra.claim(
                "c",
                "requests: " + requests.subList(1, 4)
                        + (example.constraint().isEmpty()
                                ? ""
                                : ", constraints: [{requests: [r2, r3], %s: gpu.example.com/numa}]"
                                        .formatted(example.constraint())));
        if (dra.whyBlocked("first", node) != null) {
            assertThat(IntStream.range(0, 1 << DEVICES))
                    .as(description)
                    .noneMatch(given -> example.isValid(List.of(given)));
            return false;
        }
        var results = new ArrayList<>(dra.allocated("first", node));
        boolean possible = example.canBeCompleted(bitSets(results, 1));
        assertThat(dra.whyBlocked("c", node) == null).as(description).isEqualTo(possible);
        if (possible) {
            results.addAll(dra.allocated("c", node));
            assertThat(example.isValid(bitSets(results, 4))).as(description).isTrue();
        }
        return possible;
    }

    private static List<Integer> bitSets(List<String> results, int requests) {
        return IntStream.range(0, requests)
                .mapToObj(r -> results.stream()
                        .filter(result -> result.startsWith("r" + r + "="))
                        .mapToInt(result -> 1 << Integer.parseInt(result.substring(3)))
                        .sum())
                .toList();
    }
}
