package io.merapi.cli.queues;

import io.merapi.api.WireValues;
import io.merapi.api.bus.Action;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** kubectl merapi queue open and queue close: creates a Command, and waits for the controller to carry it out. */
@Command(name = "queue", description = "Open or close a queue.")
public final class OpenCloseQueueCommand {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final ClusterOptions clusterOptions;

    public OpenCloseQueueCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
    }

    @Command(name = "open", description = "Open a queue, so that it takes and starts jobs again.")
    void open(@Parameters(paramLabel = "QUEUE", description = "The name of the queue.") String name) {
        StoredObject queue = clusterOptions.api().get(Queue.class, "", name);
        String parent = QueueObjects.parentOf(queue);
        if (QueueObjects.isClosedOrClosing(clusterOptions.api().get(Queue.class, "", parent))) {
            throw new CommandException("its parent " + WireValues.quote(parent) + " is closed; open that first");
        }
        commandAndAwaitState(queue, Action.OPEN_QUEUE, "Open");
    }

    @Command(
            name = "close",
            description = "Close a queue and the queues below it, so that they take and start no more jobs. Running"
                    + " jobs carry on.")
    void close(@Parameters(paramLabel = "QUEUE", description = "The name of the queue.") String name) {
        if (QueueTree.isRoot(name)) {
            throw new CommandException("the queue root is always open");
        }
        commandAndAwaitState(clusterOptions.api().get(Queue.class, "", name), Action.CLOSE_QUEUE, "Clos");
    }

    /** Returns once the queue's state starts with {@code statePrefix}. "Clos" matches both Closing and Closed. */
    private void commandAndAwaitState(StoredObject queue, Action action, String statePrefix) {
        clusterOptions.api().createCommand(queue, action);
        for (Instant end = Instant.now().plus(TIMEOUT);
                Instant.now().isBefore(end);
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos())) {
            String state =
                    clusterOptions.api().get(Queue.class, "", queue.name()).text("/status/state");
            if (state.startsWith(statePrefix)) {
                clusterOptions.terminal().line("queue/" + queue.name() + " is " + state);
                return;
            }
        }
        throw new CommandException("the controller has not carried out the Command yet; run kubectl merapi doctor");
    }
}
