package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.BoundedRegex;
import io.merapi.api.GoDurations;
import io.merapi.api.IndexRanges;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.CronSchedule;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.topology.NamePattern;
import io.merapi.fuzz.contract.ParserContract;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** The fuzz targets for parsers of a single field or annotation. */
final class ValueTargets {
    /** The night before daylight saving time begins in {@link #ZONE}. */
    private static final Instant NOW = Instant.parse("2026-03-28T23:10:20Z");

    private static final ZoneId ZONE = ZoneId.of("Europe/Paris");
    private static final int PODS = 200;

    private ValueTargets() {}

    static void quantity(String text) {
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> Quantities.parse(text))
                .ifPresent(exact -> {
                    for (String resource : List.of(Quantities.CPU, Quantities.MEMORY, Quantities.PODS)) {
                        BigDecimal units = exact.movePointRight(Quantities.countsThousandths(resource) ? 3 : 0)
                                .abs();
                        ParserContract.parseOrReject(
                                        IllegalArgumentException.class,
                                        () -> Quantities.amount(resource, new Quantity(text, "")))
                                .ifPresentOrElse(
                                        amount -> checkAmount(resource, amount, units),
                                        () -> assertThat(units).isGreaterThan(BigDecimal.valueOf(Long.MAX_VALUE)));
                    }
                });
    }

    private static void checkAmount(String resource, long amount, BigDecimal units) {
        assertThat(BigDecimal.valueOf(amount).abs().subtract(units))
                .isNotNegative()
                .isLessThan(BigDecimal.ONE);
        assertThat(Quantities.amount(resource, new Quantity(Quantities.format(resource, amount))))
                .isEqualTo(amount);
    }

    static void duration(String text) {
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> GoDurations.parse(text))
                .ifPresent(time ->
                        assertThat(GoDurations.parse(GoDurations.format(time))).isEqualTo(time));
    }

    static void cron(String text) {
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> CronSchedule.zone(text));
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> CronSchedule.parse(text, ZONE))
                .ifPresent(schedule -> schedule.next(NOW, NOW).ifPresent(due -> {
                    assertThat(due).isAfter(NOW);
                    assertThat(schedule.next(NOW, due.minusSeconds(1))).contains(due);
                    assertThat(schedule.next(NOW, due).orElseThrow()).isAfter(due);
                }));
    }

    static void indexRanges(String text) {
        BitSet indexes = IndexRanges.parse(text, PODS);
        assertThat(indexes.length()).isLessThanOrEqualTo(PODS);
        assertThat(IndexRanges.parse(IndexRanges.format(indexes), PODS)).isEqualTo(indexes);
        for (int index : new int[] {0, 1, 7, 64, PODS - 1}) {
            assertThat(IndexRanges.contains(text, index)).isEqualTo(indexes.get(index));
        }
    }

    static void namePattern(String text) {
        ParserContract.parseOrReject(IllegalArgumentException.class, () -> NamePattern.of(text))
                .ifPresent(pattern -> {
                    assertThat(pattern.compiled().programSize())
                            .isLessThanOrEqualTo(4 * BoundedRegex.measure(text).size() + 10);
                    String name = "gpu-node-17.example.com";
                    assertThat(pattern.matches(name) || !pattern.compiled().matches(name))
                            .isTrue();
                });
    }

    /**
     * Uses the text as the value of every annotation that the scheduler reads from a PodGroup. The PodGroup must stay
     * readable.
     */
    static void annotation(String text) {
        PodGroupFacts facts = factsWith(text);
        assertThat(facts.ref().name()).isEqualTo("g");
        HoldAnnotation hold = facts.status().hold();
        if (hold != null) {
            assertThat(factsWith(hold.toAnnotation()).status().hold()).isEqualTo(hold);
        }
        GpuChoiceAnnotation choice = facts.status().gpus();
        assertThat(GpuChoiceAnnotation.fromAnnotation(choice.toAnnotation()).tasks())
                .hasSameSizeAs(choice.tasks());
        for (String task : choice.tasks().keySet()) {
            Map<String, BitSet> indexes = choice.indexes(task, PODS);
            assertThat(indexes.values().stream().mapToInt(BitSet::cardinality).sum())
                    .isEqualTo(PODS);
            assertThat(indexes.get(choice.kindOf(task, 1)).get(1)).isTrue();
        }
        TaskShapes.fromAnnotation(text)
                .flatMap(TaskShapes::toAnnotation)
                .ifPresent(written ->
                        assertThat(TaskShapes.fromAnnotation(written)).isPresent());
        JobAnnotations.errors(Map.of(Keys.SUSPEND, text, Keys.ACTIVE_DEADLINE, text))
                .values()
                .forEach(ParserContract::assertShortMessage);
    }

    static PodGroupFacts factsWith(String value) {
        ObjectNode group = Json.object();
        ObjectNode annotations = group.putObject("metadata").put("name", "g").putObject("annotations");
        List.of(
                        Keys.HOLD,
                        Keys.GPU_CHOICE,
                        Keys.TASK_SHAPES,
                        Keys.ESTIMATED_START,
                        Keys.STARTED_WITH,
                        Keys.HISTORY,
                        Keys.RUNNING_ESTIMATE,
                        Keys.SLA_WAITING_TIME,
                        Keys.ARCHITECTURES,
                        Keys.JDB_MIN_AVAILABLE,
                        Keys.JDB_MAX_UNAVAILABLE,
                        Keys.TASK_TOPOLOGY_AFFINITY,
                        Keys.TASK_TOPOLOGY_ANTI_AFFINITY,
                        Keys.TASK_TOPOLOGY_ORDER)
                .forEach(key -> annotations.put(key, value));
        group.putObject("status").put("phase", "Pending");
        return PodGroupFacts.of(Json.MAPPER.convertValue(group, PodGroup.class));
    }
}
