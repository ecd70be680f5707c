package io.merapi.cli.why;

import io.merapi.api.WireValues;
import java.util.List;

/**
 * The wording of the parts of a {@link WaitExplanation}, which the command line and the dashboard both show. A part that
 * does not apply is empty.
 *
 * @param standing sentences on past use
 */
public record ExplanationText(
        String place, String estimatedStart, String holdersHeading, List<Holder> holders, List<String> standing) {
    /** {@code name} is its job's kind and name, and {@code until} a time or empty. */
    public record Holder(String namespace, String name, String workload, String queue, String amount, String until) {}

    public static ExplanationText of(WaitExplanation explanation) {
        return new ExplanationText(
                place(explanation),
                estimatedStart(explanation),
                holdersHeading(explanation),
                explanation.holders().stream()
                        .map(holder -> new Holder(
                                holder.namespace(),
                                holder.name(),
                                holder.workload(),
                                holder.queue(),
                                amount(holder),
                                holder.kept() ? holder.holdEnd() : holder.expectedEnd()))
                        .toList(),
                explanation.fairShare() == null
                        ? List.of()
                        : explanation.fairShare().sentences());
    }

    private static String place(WaitExplanation explanation) {
        if (explanation.place() == 0) {
            return "";
        }
        List<String> ahead = explanation.ahead();
        String more = ahead.size() < explanation.place() - 1 ? " and more" : "";
        return explanation.place() + " of " + explanation.inLine() + " in queue " + explanation.queue()
                + (ahead.isEmpty() ? "" : ", behind " + String.join(", ", ahead) + more);
    }

    private static String estimatedStart(WaitExplanation explanation) {
        if (!explanation.expectedStart().isEmpty()) {
            return explanation.expectedStart()
                    + (explanation.limit() == null ? "" : ", when the limit allows it, if there is room then");
        }
        if (explanation.place() == 0) {
            return "";
        }
        return "not known"
                + (explanation.lacksEstimates() ? "; that takes a runningEstimate on the jobs in its way" : "");
    }

    private static String holdersHeading(WaitExplanation explanation) {
        WaitExplanation.Limit limit = explanation.limit();
        return limit == null
                ? "Who holds the " + explanation.resource() + " that it could use"
                : "Jobs of " + limit.owner() + " that count against the limit on "
                        + (limit.onJobs() ? "running jobs" : explanation.resource());
    }

    private static String amount(WaitExplanation.ResourceHolder holder) {
        String amount = holder.amount() + (holder.gpuMemory().isEmpty() ? "" : " (" + holder.gpuMemory() + ")");
        if (holder.kept()) {
            return amount + " (" + WireValues.textOr(holder.hold(), "kept for it") + ")";
        }
        return holder.hold().isEmpty() ? amount : amount + " (partly " + holder.hold() + ")";
    }
}
