package io.merapi.cli.apiserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.Command;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.kubeconfig.KubeconfigClientFactory;
import io.merapi.cli.kubeconfig.SelectedContext;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.client.transport.ApiPath;
import io.merapi.inmemory.store.StoredObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Reader;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gets, lists, watches and writes objects as plain JSON through fabric8's HTTP client, so that fields unknown to this
 * release are kept. A failed request throws a {@link CommandException}, which is an {@link ApiStatusException} if the
 * server answered.
 */
public final class ResourceClient {
    private static final int DEADLINE_SECONDS = 60;
    private static final int PAGE_SIZE = 2_000;

    private final HttpClient http;
    private final String server;
    private final Consumer<String> warnings;
    private volatile Consumer<String> requestLog = _ -> {};
    private final ServerClock clock;
    private final @Nullable Duration timeout;

    /** {@code warnings} gets the text of each Warning header. */
    public ResourceClient(SelectedContext context, Consumer<String> warnings) {
        this(
                KubeconfigClientFactory.newClient(context),
                context.server(),
                warnings,
                new ServerClock(InstantSource.system()),
                null);
    }

    private ResourceClient(
            HttpClient http, String server, Consumer<String> warnings, ServerClock clock, @Nullable Duration timeout) {
        this.http = http;
        this.server = server;
        this.warnings = warnings;
        this.clock = clock;
        this.timeout = timeout;
    }

    /**
     * A client on the same connections, for requests that are repeated as long as the process runs. It closes the
     * connection of a request or a stream that has not ended within the timeout, and does not repeat warnings.
     */
    public ResourceClient inBackground(Duration timeout) {
        return new ResourceClient(http, server, _ -> {}, clock, timeout);
    }

    /** From now on, {@code log} gets a line for each request that is answered. It has no header or body. */
    public void logRequests(Consumer<String> log) {
        requestLog = log;
    }

    public String server() {
        return server;
    }

    /**
     * The time by the API server's clock, once it has answered a request. Ages are then right even if this machine's
     * clock is not.
     */
    public Instant now() {
        return clock.now().truncatedTo(ChronoUnit.SECONDS);
    }

    public ObjectNode get(String path) {
        return call("GET", path, null);
    }

    public StoredObject get(Class<? extends HasMetadata> kind, String namespace, String name) {
        return new StoredObject(kind, get(path(kind, namespace, name)));
    }

    /** Empty if the object, or its whole kind, does not exist. */
    public Optional<StoredObject> find(Class<? extends HasMetadata> kind, String namespace, String name) {
        try {
            return Optional.of(get(kind, namespace, name));
        } catch (ApiStatusException e) {
            if (e.isNotFound()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Refuses an empty name, "." and "..", whose path would be that of the whole collection or the namespace. */
    private static String path(Class<? extends HasMetadata> kind, String namespace, String name) {
        if (name.matches("\\.*")) {
            throw new CommandException(
                    WireValues.quote(name) + " is not the name of a " + SchedulingKinds.kubectlName(kind));
        }
        return ApiPath.of(kind, namespace, name);
    }

    /** An empty namespace means all of them. {@code query} is empty, or starts with an ampersand. */
    public List<StoredObject> list(Class<? extends HasMetadata> kind, String namespace, String query) {
        var objects = new ArrayList<StoredObject>();
        list(kind, namespace, query, object -> objects.add(new StoredObject(kind, object)));
        return objects;
    }

    /** Fetches page by page, and returns the resourceVersion of the list. */
    String list(Class<? extends HasMetadata> kind, String namespace, String query, Consumer<ObjectNode> each) {
        String next = "";
        while (true) {
            ObjectNode page = get(ApiPath.of(kind, namespace) + "?limit=" + ApiPath.pageSize(kind, PAGE_SIZE) + query
                    + "&continue=" + ApiPath.escape(next));
            page.path("items")
                    .forEach(object ->
                            each.accept(SchedulingKinds.newObject(kind, "").setAll((ObjectNode) object)));
            next = page.at("/metadata/continue").asText();
            if (next.isEmpty()) {
                return page.at("/metadata/resourceVersion").asText();
            }
        }
    }

    /** Passes on the metadata alone of each object in a collection, whose kind may be any. */
    void listMetadata(String collection, Consumer<JsonNode> each) {
        String next = "";
        do {
            HttpRequest.Builder request = request(
                            collection + "?limit=" + PAGE_SIZE + "&continue=" + ApiPath.escape(next))
                    .header(
                            "Accept",
                            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json");
            ObjectNode page = parse(send(request, byte[].class).body());
            page.path("items").forEach(each);
            next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
    }

    public static String labelSelector(String selector) {
        return "&labelSelector=" + ApiPath.escape(selector);
    }

    public static String nameSelector(String name) {
        return "&fieldSelector=" + ApiPath.escape("metadata.name=" + name);
    }

    public StoredObject create(Class<? extends HasMetadata> kind, String namespace, ObjectNode object, boolean dryRun) {
        return new StoredObject(
                kind,
                call(
                        "POST",
                        ApiPath.of(kind, namespace) + "?fieldValidation=Strict" + (dryRun ? "&dryRun=All" : ""),
                        object));
    }

    public void patch(StoredObject object, ObjectNode patch) {
        patch.withObjectProperty("metadata").put("uid", object.uid());
        call("PATCH", ApiPath.of(object.kind(), object.namespace(), object.name()), patch);
    }

    public void delete(Class<? extends HasMetadata> kind, String namespace, String name) {
        call("DELETE", path(kind, namespace, name), null);
    }

    /** Creates a Volcano Command, which makes the controller act on a job or a queue. */
    public void createCommand(StoredObject target, Action action) {
        ObjectNode command = SchedulingKinds.newObject(Command.class, "").put("action", action.wire());
        ObjectNode reference = command.putObject("target")
                .put("apiVersion", HasMetadata.getApiVersion(target.kind()))
                .put("kind", HasMetadata.getKind(target.kind()))
                .put("name", target.name())
                .put("uid", target.uid());
        command.putObject("metadata")
                .put(
                        "generateName",
                        WireValues.truncate(target.name(), 40).replaceAll("\\.+$", "") + "-"
                                + action.wire().toLowerCase(Locale.ROOT) + "-")
                .putArray("ownerReferences")
                .add(reference);
        create(Command.class, WireValues.textOr(target.namespace(), "default"), command, false);
    }

    /**
     * Passes each line of the response to {@code more} as it arrives, until that returns false or the response ends.
     */
    public void streamLines(String path, Predicate<String> more) {
        try (var reader = new BufferedReader(send(request(path), Reader.class).body())) {
            String line = reader.readLine();
            while (line != null && more.test(line)) {
                line = reader.readLine();
            }
        } catch (IOException e) {
            // fabric8 wraps the cause of a broken stream in an exception that says only that it is closed.
            throw connectionError(requireNonNullElse(e.getCause(), e));
        }
    }

    /**
     * Passes the type and object of each watch event to {@code more}, until that returns false, the resourceVersion has
     * expired, or {@code lifetime} has passed. Returns the resourceVersion to resume from, or empty if a new list is needed.
     */
    public String watch(
            Class<? extends HasMetadata> kind,
            String namespace,
            String query,
            String version,
            Duration lifetime,
            BiPredicate<String, ObjectNode> more) {
        var latest = new AtomicReference<>(version);
        streamLines(
                ApiPath.of(kind, namespace) + "?watch=true&allowWatchBookmarks=true&timeoutSeconds="
                        + lifetime.toSeconds() + "&resourceVersion=" + ApiPath.escape(version) + query,
                line -> {
                    ObjectNode event = parse(line.getBytes(UTF_8));
                    String type = event.path("type").asText();
                    latest.set(
                            type.equals("ERROR")
                                    ? ""
                                    : event.at("/object/metadata/resourceVersion")
                                            .asText());
                    return type.equals("BOOKMARK")
                            || (!type.equals("ERROR") && more.test(type, event.withObjectProperty("object")));
                });
        return requireNonNull(latest.get());
    }

    private ObjectNode call(String method, String path, @Nullable JsonNode body) {
        HttpRequest.Builder request = request(path)
                .method(
                        method,
                        method.equals("PATCH") ? "application/merge-patch+json" : "application/json",
                        body == null ? null : Json.text(body));
        return parse(send(request, byte[].class).body());
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = http.newHttpRequestBuilder().uri(server + path);
        return timeout == null ? request : request.timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    /**
     * The deadline covers a whole body of bytes, but only the headers of a stream. A request's own timeout would cut
     * streams off.
     */
    private <T> HttpResponse<T> send(HttpRequest.Builder request, Class<T> bodyType) {
        try {
            Instant sent = Instant.now();
            HttpResponse<T> response =
                    http.sendAsync(request.build(), bodyType).get(DEADLINE_SECONDS, TimeUnit.SECONDS);
            requestLog.accept(
                    response.request().method() + " " + response.request().uri() + " " + response.code());
            response.headers("Date")
                    .forEach(date ->
                            clock.adjust(sent, DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from)));
            response.headers("Warning")
                    .forEach(header -> warnings.accept(
                            header.replaceFirst("^\\d+ \\S+ \"(.*)\"$", "$1").replaceAll("\\\\(.)", "$1")));
            if (!response.isSuccessful()) {
                throw ApiStatusException.of(response.code(), response.bodyString());
            }
            return response;
        } catch (ExecutionException e) {
            // An exec plugin or a reload of the kubeconfig fails on one of the client's threads.
            throw e.getCause() instanceof CommandException failure
                    ? failure
                    : connectionError(requireNonNull(e.getCause()));
        } catch (IOException | TimeoutException e) {
            throw connectionError(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommandException("interrupted", e);
        }
    }

    private ObjectNode parse(byte[] body) {
        try {
            return Json.MAPPER.readValue(body, ObjectNode.class);
        } catch (IOException e) {
            throw connectionError(e);
        }
    }

    private CommandException connectionError(Throwable cause) {
        String why = switch (cause) {
            case ConnectException _ -> "the connection was refused";
            case TimeoutException _, InterruptedIOException _ -> "request timed out";
            default -> WireValues.textOr(cause.getMessage(), "the connection was closed");
        };
        return new CommandException("no answer from the API server at " + server + ": " + why, cause);
    }
}
