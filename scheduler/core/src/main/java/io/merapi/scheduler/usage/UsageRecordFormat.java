package io.merapi.scheduler.usage;

import io.merapi.api.GoDurations;
import io.merapi.api.resources.Quantities;
import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecordSpec;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Converts between a {@link UsageTable} and the spec of its record, and keeps that within its size. */
record UsageRecordFormat(ResourceIndex resources) {
    /** A sixth of what etcd takes in one object. It holds 2,000 to 3,000 users. */
    static final int MAX_BYTES = 256 * 1024;

    /** Amounts are written to a thousandth of a core, GPU or GiB for one second. Less than that counts as none. */
    private static final double PRECISION = 1e-3;

    /** From this amount on, a fraction is under a ten-thousandth and is not worth its digits. */
    private static final double WHOLE_FROM = 1e4;

    private static final int BYTES_FOR_METADATA = 2048;
    private static final int BYTES_PER_QUEUE = "{'name':'','users':{},'others':[]},".length();
    private static final int BYTES_PER_USER = "'':[],".length();

    String name(int resource) {
        return resource == DecayedUse.CPU_WITHOUT_GPUS ? RecordedUsage.CPU_WITHOUT_GPUS : resources.name(resource);
    }

    /** How many of a vector's units make one core, GPU, GiB or device. */
    double unit(int resource) {
        String name = resource == DecayedUse.CPU_WITHOUT_GPUS ? Quantities.CPU : resources.name(resource);
        if (Quantities.countsThousandths(name)) {
            return ResourceIndex.scaled(name, 1000);
        }
        return Quantities.countsBytes(name) ? 1 << 30 : 1;
    }

    Map<UsageKey, UseAmounts> decode(RecordedUsage usage) {
        Map<Integer, Integer> columns = new HashMap<>();
        for (String name : usage.resources()) {
            columns.put(
                    name.equals(RecordedUsage.CPU_WITHOUT_GPUS)
                            ? DecayedUse.CPU_WITHOUT_GPUS
                            : resources.position(name),
                    columns.size());
        }
        int end = columns.keySet().stream().mapToInt(last -> last + 1).max().orElse(0);
        UseAmounts units = UseAmounts.of(end, this::unit);
        Map<UsageKey, UseAmounts> rows = new LinkedHashMap<>();
        usage.rows()
                .forEach((key, row) -> rows.put(key, UseAmounts.of(end, resource -> {
                    int column = columns.getOrDefault(resource, row.length);
                    return column < row.length ? row[column] * units.get(resource) : 0;
                })));
        return rows;
    }

    /**
     * Also makes the table what a new scheduler would read: rows that have decayed to nothing are removed, and the
     * users that do not fit are moved to their queues' others.
     */
    UsageRecordSpec shrinkAndEncode(UsageTable table, Instant through) {
        Map<UsageKey, UseAmounts> rows = table.at(through);
        UseAmounts total = rows.values().stream().reduce(UseAmounts.NONE, UseAmounts::plus);
        var columns = new Columns(
                total.positiveResources()
                        .filter(resource -> resource != ResourceIndex.PODS)
                        .filter(resource -> total.get(resource) / unit(resource) >= PRECISION / 2)
                        .limit(RecordedUsage.MAX_RESOURCES)
                        .toArray(),
                UseAmounts.of(total.end(), this::unit));
        Map<UsageKey, List<Double>> encoded = new TreeMap<>();
        rows.forEach((key, amounts) -> encoded.put(key, columns.encode(amounts)));
        encoded.values().removeIf(List::isEmpty);
        table.keys().retainAll(encoded.keySet());

        List<String> names =
                IntStream.of(columns.resources).mapToObj(this::name).toList();
        List<UsageKey> excess = usersBeyondSize(encoded, rows, total, columns, names);
        if (!excess.isEmpty()) {
            excess.forEach(table::moveToOthers);
            encoded.clear();
            table.at(through).forEach((key, amounts) -> encoded.put(key, columns.encode(amounts)));
        }
        HalfLife halfLife = table.halfLife();
        return new UsageRecordSpec(
                through.toString(),
                halfLife.equals(HalfLife.NONE) ? null : GoDurations.format(halfLife.duration()),
                names,
                byQueue(encoded));
    }

    /**
     * Every queue's total gets its room first. Users get the rest, in the order of their largest part of any resource's
     * total.
     */
    private static List<UsageKey> usersBeyondSize(
            Map<UsageKey, List<Double>> encoded,
            Map<UsageKey, UseAmounts> rows,
            UseAmounts total,
            Columns columns,
            List<String> names) {
        long room = MAX_BYTES
                - BYTES_FOR_METADATA
                - names.stream().mapToLong(name -> bytes(name) + 3).sum();
        Map<String, UseAmounts> queues = new HashMap<>();
        Map<UsageKey, Double> parts = new LinkedHashMap<>();
        for (UsageKey key : encoded.keySet()) {
            UseAmounts amounts = rows.getOrDefault(key, UseAmounts.NONE);
            queues.merge(key.queue(), amounts, UseAmounts::plus);
            if (!key.isOthers()) {
                parts.put(key, columns.largestPart(amounts, total));
            }
        }
        for (var queue : queues.entrySet()) {
            room -= BYTES_PER_QUEUE + bytes(queue.getKey()) + bytes(columns.encode(queue.getValue()));
        }
        List<UsageKey> largestFirst = new ArrayList<>(parts.keySet());
        largestFirst.sort(Comparator.comparingDouble(key -> -parts.getOrDefault(key, 0.0)));
        List<UsageKey> excess = new ArrayList<>();
        for (UsageKey key : largestFirst) {
            long size = BYTES_PER_USER + bytes(key.user()) + bytes(encoded.getOrDefault(key, List.of()));
            if (size <= room) {
                room -= size;
            } else {
                excess.add(key);
            }
        }
        return excess;
    }

    private static List<UsageRecordSpec.QueueAmounts> byQueue(Map<UsageKey, List<Double>> encoded) {
        Map<String, Map<String, List<Double>>> queues = new TreeMap<>();
        encoded.forEach((key, amounts) ->
                queues.computeIfAbsent(key.queue(), _ -> new TreeMap<>()).put(key.user(), amounts));
        List<UsageRecordSpec.QueueAmounts> list = new ArrayList<>();
        queues.forEach((queue, users) -> {
            List<Double> others = users.remove("");
            list.add(new UsageRecordSpec.QueueAmounts(queue, users, others));
        });
        return list;
    }

    /** At least the size in JSON, where a character may be escaped as six. */
    private static long bytes(String text) {
        return text.chars()
                .map(each -> each < ' ' || each > '~' || "\"\\<>&".indexOf(each) >= 0 ? 6 : 1)
                .sum();
    }

    /** At least the size as the API server writes them, which is without an exponent. */
    private static long bytes(List<Double> amounts) {
        long size = 0;
        for (double amount : amounts) {
            size += amount == 0 ? 2 : amount < WHOLE_FROM ? 9 : (long) Math.log10(amount) + 2;
        }
        return size;
    }

    /** The resources of one record, in order. */
    private static final class Columns {
        private final int[] resources;
        private final UseAmounts units;

        Columns(int[] resources, UseAmounts units) {
            this.resources = resources;
            this.units = units;
        }

        List<Double> encode(UseAmounts amounts) {
            List<Double> row = new ArrayList<>(resources.length);
            for (int resource : resources) {
                double amount = amounts.get(resource) / units.get(resource);
                row.add(amount >= WHOLE_FROM ? Math.rint(amount) : Math.rint(amount / PRECISION) / (1 / PRECISION));
            }
            while (!row.isEmpty() && row.getLast() == 0) {
                row.removeLast();
            }
            return row;
        }

        double largestPart(UseAmounts amounts, UseAmounts total) {
            return IntStream.of(resources)
                    .mapToDouble(resource -> amounts.get(resource) / total.get(resource))
                    .max()
                    .orElse(0);
        }
    }
}
