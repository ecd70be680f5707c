package io.merapi.cli.apiserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.Command;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.KubeObject;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.client.transport.ApiPath;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Requests to the API server. One that fails throws a {@link CommandException}, which is a {@link ApiStatusException} if there was an answer. */
public final class ResourceClient {
    private static final Duration DEADLINE = Duration.ofSeconds(60);
    private static final int PAGE_SIZE = 2_000;

    private final HttpClient http;
    private final Consumer<String> warnings;
    private volatile Config config;
    private volatile Duration clockSkew = Duration.ZERO;

    public ResourceClient(Config config, Consumer<String> warnings) {
        this.config = config;
        this.warnings = warnings;
        var builder = HttpClient.newBuilder()
                .sslContext(Tls.of(config))
                .connectTimeout(Duration.ofSeconds(15))
                .version(HttpClient.Version.HTTP_1_1);
        Proxies.of(config).map(ProxySelector::of).ifPresent(builder::proxy);
        this.http = builder.build();
    }

    public String server() {
        return config.getMasterUrl().replaceFirst("/$", "");
    }

    /** By the API server's clock, once it has answered. */
    public Instant now() {
        return Instant.now().plus(clockSkew).truncatedTo(ChronoUnit.SECONDS);
    }

    public ObjectNode get(String path) {
        return json(send("GET", path, null));
    }

    public KubeObject get(Class<? extends HasMetadata> kind, String namespace, String name) {
        return new KubeObject(kind, get(path(kind, namespace, name)));
    }

    /** Without a name it would be the path of them all. */
    private static String path(Class<? extends HasMetadata> kind, String namespace, String name) {
        if (name.matches("\\.*")) {
            throw new CommandException(
                    WireValues.quote(name) + " is not the name of a " + SchedulingKinds.kubectlName(kind));
        }
        return ApiPath.of(kind, namespace, name);
    }

    /** An empty namespace means all of them. {@code query} is empty, or starts with an ampersand. */
    public List<KubeObject> list(Class<? extends HasMetadata> kind, String namespace, String query) {
        var items = new ArrayList<KubeObject>();
        list(kind, namespace, query, object -> items.add(new KubeObject(kind, object)));
        return items;
    }

    /** Returns the version of the list. */
    String list(Class<? extends HasMetadata> kind, String namespace, String query, Consumer<ObjectNode> each) {
        String next = "";
        while (true) {
            ObjectNode page = get(
                    ApiPath.of(kind, namespace) + "?limit=" + PAGE_SIZE + query + "&continue=" + ApiPath.escape(next));
            page.path("items")
                    .forEach(object ->
                            each.accept(SchedulingKinds.newObject(kind, "").setAll((ObjectNode) object)));
            next = page.at("/metadata/continue").asText();
            if (next.isEmpty()) {
                return page.at("/metadata/resourceVersion").asText();
            }
        }
    }

    public static String labelSelector(String selector) {
        return "&labelSelector=" + ApiPath.escape(selector);
    }

    public static String nameSelector(String name) {
        return "&fieldSelector=" + ApiPath.escape("metadata.name=" + name);
    }

    public KubeObject create(Class<? extends HasMetadata> kind, String namespace, ObjectNode object, boolean dryRun) {
        return new KubeObject(
                kind,
                json(send(
                        "POST",
                        ApiPath.of(kind, namespace) + "?fieldValidation=Strict" + (dryRun ? "&dryRun=All" : ""),
                        object)));
    }

    public void patch(KubeObject kubeObject, ObjectNode patch) {
        patch.withObjectProperty("metadata").put("uid", kubeObject.uid());
        json(send("PATCH", ApiPath.of(kubeObject.kind(), kubeObject.namespace(), kubeObject.name()), patch));
    }

    public void delete(Class<? extends HasMetadata> kind, String namespace, String name) {
        json(send("DELETE", path(kind, namespace, name), null));
    }

    /** Has the controller act on a job or a queue. */
    public void createCommand(KubeObject target, Action action) {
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

    /** Gives each line of the answer as it comes, for as long as {@code more} says so. */
    public void streamLines(String path, Predicate<String> more) {
        try (var reader = new BufferedReader(new InputStreamReader(send("GET", path, null), UTF_8))) {
            String line = reader.readLine();
            while (line != null && more.test(line)) {
                line = reader.readLine();
            }
        } catch (IOException e) {
            throw connectionError(e);
        }
    }

    /** Gives the type and object of each event, until {@code more} says no, the version is too old, or a few minutes have passed. Returns the version to go on from, or empty. */
    public String watch(
            Class<? extends HasMetadata> kind,
            String namespace,
            String query,
            String version,
            BiPredicate<String, ObjectNode> more) {
        var latest = new AtomicReference<>(version);
        streamLines(
                ApiPath.of(kind, namespace) + "?watch=true&allowWatchBookmarks=true&timeoutSeconds=300&resourceVersion="
                        + ApiPath.escape(version) + query,
                line -> {
                    ObjectNode event = json(new ByteArrayInputStream(line.getBytes(UTF_8)));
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

    private InputStream send(String method, String path, @Nullable JsonNode body) {
        try {
            HttpResponse<InputStream> reply =
                    http.send(request(method, path, body), HttpResponse.BodyHandlers.ofInputStream());
            if (reply.statusCode() == 401) {
                reply.body().close();
                config = config.refresh();
                reply = http.send(request(method, path, body), HttpResponse.BodyHandlers.ofInputStream());
            }
            reply.headers()
                    .firstValue("Date")
                    .ifPresent(date -> clockSkew = Duration.between(
                            Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from)));
            reply.headers()
                    .allValues("Warning")
                    .forEach(header -> warnings.accept(
                            header.replaceFirst("^\\d+ \\S+ \"(.*)\"$", "$1").replaceAll("\\\\(.)", "$1")));
            if (reply.statusCode() / 100 == 2) {
                return reply.body();
            }
            try (InputStream refusal = reply.body()) {
                throw new ApiStatusException(
                        reply.statusCode(),
                        message(reply.statusCode(), new String(refusal.readNBytes(1 << 20), UTF_8)));
            }
        } catch (IOException e) {
            throw connectionError(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CommandException("interrupted", e);
        }
    }

    private HttpRequest request(String method, String path, @Nullable JsonNode body) {
        var request = HttpRequest.newBuilder(URI.create(server() + path))
                .timeout(DEADLINE)
                .header("User-Agent", "merapi-cli")
                .header("Content-Type", method.equals("PATCH") ? "application/merge-patch+json" : "application/json")
                .method(
                        method,
                        body == null
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
        Optional.ofNullable(config.getOauthToken())
                .or(() -> Optional.ofNullable(config.getAutoOAuthToken()))
                .ifPresent(token -> request.header("Authorization", "Bearer " + token));
        Optional.ofNullable(config.getImpersonateUsername())
                .ifPresent(user -> request.header("Impersonate-User", user));
        return request.build();
    }

    private static String message(int status, String body) {
        if (status == 401) {
            return "the API server does not accept the kubeconfig's credentials";
        }
        try {
            return Json.MAPPER.readTree(body).path("message").asText(body);
        } catch (JsonProcessingException e) {
            return "the API server answered " + status + ": " + WireValues.truncate(body.strip(), 200)
                    + (status == 404 ? "; is Merapi installed?" : "");
        }
    }

    private ObjectNode json(InputStream body) {
        try (body) {
            return Json.MAPPER.readValue(body, ObjectNode.class);
        } catch (IOException e) {
            throw connectionError(e);
        }
    }

    private CommandException connectionError(IOException cause) {
        return new CommandException(
                "no answer from the API server at " + server() + ": "
                        + WireValues.textOr(cause.getMessage(), "the connection was refused"),
                cause);
    }
}
