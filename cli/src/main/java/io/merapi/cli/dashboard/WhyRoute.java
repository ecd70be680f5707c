package io.merapi.cli.dashboard;

import static java.util.Objects.requireNonNull;

import io.merapi.cli.error.CommandException;
import io.merapi.cli.why.ExplanationText;
import io.merapi.cli.why.WaitExplanation;
import io.merapi.cli.why.WhyAnswer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Answers with what {@code kubectl merapi why} says of a job. That lists and simulates the whole cluster, so it runs on a
 * thread of its own, for one job at a time. The page repeats its request until the answer is there, and changes the
 * parameter {@code question} to get a new answer. Nothing is queued, so a job that the user has left costs nothing more.
 */
public final class WhyRoute implements DashboardServer.Route {
    /** Short, because a browser has only six connections to the server, and the live data needs them too. */
    private static final Duration WAIT = Duration.ofMillis(500);

    private static final int MAX_KEPT_ANSWERS = 16;

    /** Explains the job KIND/NAME. It may take minutes. */
    public interface Explainer {
        WhyAnswer explain(String namespace, String name);
    }

    /** {@code explanation} and {@code text} are null until they have been worked out. */
    public record Answer(
            @Nullable WaitExplanation explanation, @Nullable ExplanationText text, List<String> ownerNotes) {
        private static final Answer NOT_YET = new Answer(null, null, List.of());

        private static Answer of(WhyAnswer answer) {
            WaitExplanation job = answer.job();
            if (job == null) {
                throw new CommandException("the job does not exist any more");
            }
            return new Answer(job, ExplanationText.of(job), answer.ownerNotes());
        }
    }

    private record Question(JobId job, String id) {}

    private final Explainer explainer;
    private final SequencedMap<Question, Future<WhyAnswer>> answers = new LinkedHashMap<>();

    WhyRoute(Explainer explainer) {
        this.explainer = explainer;
    }

    @Override
    public Answer answer(Map<String, String> query) {
        Future<WhyAnswer> answer = startIfIdle(new Question(JobId.of(query), query.getOrDefault("question", "")));
        try {
            return answer == null ? Answer.NOT_YET : Answer.of(answer.get(WAIT.toMillis(), TimeUnit.MILLISECONDS));
        } catch (TimeoutException e) {
            return Answer.NOT_YET;
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            throw cause instanceof CommandException refusal ? refusal : new IllegalStateException(cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommandException("interrupted", e);
        }
    }

    /** Null while another question is being worked on. */
    private synchronized @Nullable Future<WhyAnswer> startIfIdle(Question question) {
        if (!answers.containsKey(question) && answers.values().stream().allMatch(Future::isDone)) {
            var task = new FutureTask<>(() ->
                    explainer.explain(question.job().namespace(), question.job().name()));
            answers.put(question, task);
            if (answers.size() > MAX_KEPT_ANSWERS) {
                answers.pollFirstEntry();
            }
            Thread.ofPlatform().daemon().name("why").start(task);
        }
        return answers.get(question);
    }
}
