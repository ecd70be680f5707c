package io.merapi.scheduler.service.nodeload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.client.transport.Request;
import io.merapi.scheduler.config.NodeMetricsSettings;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP client for Prometheus or Elasticsearch. Its error messages never include the address, which may hold a
 * password.
 */
final class MonitoringHttpClient implements AutoCloseable {
    private static final Duration DEADLINE = Duration.ofSeconds(30);
    private static final int MAX_RESPONSE_MIB = 16;
    private static final int MAX_EXCERPT_LENGTH = 300;

    private record Response(int status, Buffer body) {}

    private final NodeMetricsSettings source;
    private final HttpClient client;

    MonitoringHttpClient(Vertx vertx, NodeMetricsSettings source) {
        this.source = source;
        this.client = vertx.createHttpClient(new HttpClientOptions()
                .setTrustAll(source.skipTlsVerification())
                .setVerifyHost(!source.skipTlsVerification())
                .setConnectTimeout((int) DEADLINE.toMillis()));
    }

    /** Sends a GET, or a POST if there is a body, to a path below the configured address. */
    JsonNode call(String path, @Nullable JsonNode body) throws IOException, InterruptedException {
        RequestOptions options = options(path).setMethod(body == null ? HttpMethod.GET : HttpMethod.POST);
        Future<HttpClientRequest> opened = client.request(options);
        Response response;
        try {
            response = opened.compose(request -> (body == null ? request.send() : request.send(Json.text(body)))
                            .compose(MonitoringHttpClient::read))
                    .toCompletionStage()
                    .toCompletableFuture()
                    .get(DEADLINE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new IOException(requireNonNullElse(e.getCause(), e).getMessage(), e);
        } catch (TimeoutException e) {
            opened.onSuccess(HttpClientRequest::reset);
            throw new IOException("it did not answer within " + GoDurations.format(DEADLINE), e);
        }
        if (response.status() != 200) {
            throw new IOException("HTTP " + response.status() + " " + excerpt(response.body()));
        }
        try {
            return Json.MAPPER.readTree(response.body().getBytes());
        } catch (JsonProcessingException e) {
            throw new IOException("the answer is not JSON: " + excerpt(response.body()), e);
        }
    }

    private static String excerpt(Buffer body) {
        return Json.text(WireValues.truncate(body.toString(UTF_8), MAX_EXCERPT_LENGTH));
    }

    private static Future<Response> read(HttpClientResponse response) {
        Promise<Response> answer = Promise.promise();
        Buffer body = Buffer.buffer();
        response.exceptionHandler(answer::tryFail)
                .endHandler(_ -> answer.tryComplete(new Response(response.statusCode(), body)))
                .handler(chunk -> {
                    if (body.length() + chunk.length() <= MAX_RESPONSE_MIB << 20) {
                        body.appendBuffer(chunk);
                    } else if (answer.tryFail("the answer is larger than " + MAX_RESPONSE_MIB + " MiB")) {
                        response.request().reset();
                    }
                });
        return answer.future();
    }

    private RequestOptions options(String path) throws IOException {
        URL url = url();
        var options = new RequestOptions()
                .setSsl(url.getProtocol().equals("https"))
                .setHost(url.getHost())
                .setPort(url.getPort() >= 0 ? url.getPort() : url.getDefaultPort())
                .setURI(url.getPath().replaceFirst("/+$", "") + path)
                .putHeader("Accept", Request.JSON)
                .putHeader("Content-Type", Request.JSON);
        String credentials = source.username().isEmpty()
                ? URI.create(source.address()).getUserInfo()
                : source.username() + ":" + source.password();
        if (credentials != null) {
            options.putHeader(
                    "Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
        return options;
    }

    /** Returns a URL because {@link URI} finds no host in a name with an underscore. */
    private URL url() throws IOException {
        String fault = "its address is not a URL such as http://HOST:PORT";
        if (!source.address().matches("https?://[^/]+.*")) {
            throw new IOException(fault);
        }
        try {
            return URI.create(source.address()).toURL();
        } catch (IllegalArgumentException | MalformedURLException e) {
            throw new IOException(fault, e);
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
