package io.merapi.bench.results;

import java.util.DoubleSummaryStatistics;
import java.util.List;

/**
 * Draws the wall times as a bar chart. Each workload has its own linear scale, on which the slowest system's bar has
 * the full width.
 */
public final class SvgChart {
    private static final int WIDTH = 760;
    private static final int LABEL_WIDTH = 130;
    private static final int LONGEST_BAR = 440;
    private static final int ROW = 19;

    private SvgChart() {}

    public static String of(BenchmarkReport report) {
        var body = new StringBuilder(text(
                12, 24, "bold", "Wall time, and its ratio to the floor. Whiskers span the runs. Shorter is better."));
        int y = 34;
        for (Workload workload : Workload.values()) {
            List<WorkloadResult> results = report.results().stream()
                    .filter(result -> result.workload() == workload)
                    .toList();
            if (results.isEmpty()) {
                continue;
            }
            y += ROW + 8;
            body.append(text(12, y, "bold", workload.toString()));
            double slowest = results.stream()
                    .flatMap(result -> result.runs().stream())
                    .mapToDouble(MeasuredRun::seconds)
                    .max()
                    .orElse(1);
            for (WorkloadResult result : results) {
                y += ROW;
                body.append(text(24, y, "normal", result.system().toString()))
                        .append(bar(report, result, y, LONGEST_BAR / slowest));
            }
        }
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" font-family="sans-serif" font-size="12" role="img">
                <title>Wall time of each workload on each system</title>
                <rect width="100%%" height="100%%" fill="white"/>
                %s</svg>
                """.formatted(WIDTH, y + ROW, body);
    }

    private static String bar(BenchmarkReport report, WorkloadResult result, int y, double scale) {
        if (result.runs().isEmpty()) {
            return text(LABEL_WIDTH, y, "normal", "gave up: " + result.unfinished());
        }
        DoubleSummaryStatistics range = result.range();
        long end = LABEL_WIDTH + Math.round(range.getMax() * scale);
        double ratio = report.ratioToFloor(result);
        String colour = result.system().isMerapi() ? "#d55e00" : result.system().isVolcano() ? "#56b4e9" : "#a6a6a6";
        return """
                <rect x="%s" y="%s" width="%s" height="14" fill="%s"/>
                <path d="M%s %sH%s" stroke="black"/>
                """.formatted(
                                LABEL_WIDTH,
                                y - 11,
                                Math.max(1, Math.round(result.seconds() * scale)),
                                colour,
                                LABEL_WIDTH + Math.round(range.getMin() * scale),
                                y - 4,
                                end)
                + text(
                        end + 6,
                        y,
                        "normal",
                        NumberFormats.seconds(result.seconds())
                                + (Double.isNaN(ratio) ? "" : " (" + NumberFormats.plain(ratio) + " ×)"));
    }

    private static String text(long x, int y, String weight, String content) {
        return "<text x=\"%s\" y=\"%s\" font-weight=\"%s\">%s</text>\n"
                .formatted(x, y, weight, content.replace("&", "&amp;").replace("<", "&lt;"));
    }
}
