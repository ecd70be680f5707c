package io.merapi.cli.vcctl;

import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Action;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** vcctl queue and its subcommands. */
@Command(name = "queue", description = "Create, list and control queues.")
final class QueueCommands {
    private final VcctlCommand vcctl;

    QueueCommands(VcctlCommand vcctl) {
        this.vcctl = vcctl;
    }

    /** The values of operate's --action. */
    enum OperateAction {
        OPEN,
        CLOSE,
        UPDATE
    }

    /** The values of create's --state. */
    enum InitialState {
        OPEN,
        CLOSED
    }

    @Command(name = "create", description = "Create a queue.")
    void create(
            @Option(
                            names = {"-n", "--name"},
                            defaultValue = "test",
                            description = "The name of the queue. Defaults to test.")
                    String name,
            @Option(
                            names = {"-w", "--weight"},
                            defaultValue = "1",
                            description = "The weight of the queue. Defaults to 1.")
                    int weight,
            @Option(
                            names = {"-S", "--state"},
                            defaultValue = "OPEN",
                            description = "The state of the new queue: Open or Closed. Defaults to Open.")
                    InitialState initialState) {
        StoredObject queue = vcctl.api()
                .create(
                        Queue.class,
                        "",
                        SchedulingKinds.newObject(Queue.class, name)
                                .set("spec", Json.object().put("weight", weight)),
                        false);
        if (initialState == InitialState.CLOSED) {
            vcctl.api().createCommand(queue, Action.CLOSE_QUEUE);
        }
    }

    @Command(name = "operate", description = "Open or close a queue, or set its weight.")
    void operate(
            @Option(
                            names = {"-n", "--name"},
                            required = true,
                            description = "The name of the queue.")
                    String name,
            @Option(
                            names = {"-a", "--action"},
                            required = true,
                            description = "What to do: open, close, or update to set the weight.")
                    OperateAction operateAction,
            @Option(
                            names = {"-w", "--weight"},
                            description = "The new weight, for the action update.")
                    int weight) {
        if (operateAction == OperateAction.UPDATE && weight < 1) {
            throw new CommandException("update needs a --weight of at least 1");
        }
        StoredObject queue = vcctl.api().get(Queue.class, "", name);
        switch (operateAction) {
            case OPEN -> vcctl.api().createCommand(queue, Action.OPEN_QUEUE);
            case CLOSE -> vcctl.api().createCommand(queue, Action.CLOSE_QUEUE);
            case UPDATE ->
                vcctl.api().patch(queue, Json.object().set("spec", Json.object().put("weight", weight)));
        }
    }

    @Command(name = "list", description = "List the queues.")
    void list() {
        printTable(vcctl.api().list(Queue.class, "", ""));
    }

    @Command(name = "get", description = "Show a queue.")
    void get(
            @Option(
                            names = {"-n", "--name"},
                            required = true,
                            description = "The name of the queue.")
                    String name) {
        printTable(List.of(vcctl.api().get(Queue.class, "", name)));
    }

    @Command(name = "delete", description = "Delete a queue.")
    void delete(
            @Option(
                            names = {"-n", "--name"},
                            required = true,
                            description = "The name of the queue.")
                    String name) {
        vcctl.api().delete(Queue.class, "", name);
    }

    private void printTable(List<StoredObject> queues) {
        vcctl.table(
                "Name Weight State Parent Inqueue Pending Running Unknown Completed",
                queues.stream()
                        .map(queue -> Stream.concat(
                                        Stream.of(
                                                queue.name(),
                                                queue.text("/spec/weight"),
                                                queue.text("/status/state"),
                                                queue.text("/spec/parent")),
                                        Stream.of("inqueue", "pending", "running", "unknown", "completed")
                                                .map(count -> WireValues.textOr(queue.text("/status/" + count), "0")))
                                .toList())
                        .toList());
    }
}
