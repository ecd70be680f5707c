package io.merapi.admission.service.certificates;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.tls.ObservedTlsObjects;
import io.merapi.admission.core.tls.TlsWrite;
import io.merapi.admission.core.tls.WebhookHost;
import io.merapi.api.Json;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads, writes and watches the TLS Secret and the webhook configurations. */
public record TlsObjectsClient(ApiServerClient server, String namespace) {
    static final String SECRET = "merapi-admission-tls";
    static final String CONFIGURATION = "merapi-admission";

    private record Configuration(Class<? extends HasMetadata> kind, String name) {}

    private static final List<Configuration> CONFIGURATIONS = List.of(
            new Configuration(MutatingWebhookConfiguration.class, CONFIGURATION),
            new Configuration(MutatingWebhookConfiguration.class, "zz-merapi-gpu-pods"),
            new Configuration(ValidatingWebhookConfiguration.class, CONFIGURATION));

    /** The watches only trigger a read, because events from different watches arrive in no fixed order. */
    List<Watch<?>> watch(Runnable onChange) {
        var watches = new ArrayList<Watch<?>>();
        watches.add(Watch.onChange(server, Secret.class, namespace, SECRET, onChange));
        CONFIGURATIONS.forEach(each -> watches.add(Watch.onChange(server, each.kind(), "", each.name(), onChange)));
        return watches;
    }

    ObservedTlsObjects read() throws IOException {
        var configurations = new ArrayList<ObservedTlsObjects.WebhookConfigurationFacts>();
        for (Configuration each : CONFIGURATIONS) {
            JsonNode configuration = get(ApiPath.of(each.kind(), null, each.name()));
            if (configuration != null) {
                configurations.add(configuration(each, configuration));
            }
        }
        JsonNode secret = get(secretPath());
        return new ObservedTlsObjects(
                configurations,
                secret == null
                        ? null
                        : new ObservedTlsObjects.SecretFacts(
                                version(secret),
                                texts(secret.at("/metadata/annotations"), text -> text),
                                texts(secret.path("data"), TlsObjectsClient::decode)));
    }

    private @Nullable JsonNode get(String path) throws IOException {
        Reply reply = server.send(Request.get(path)).join();
        if (!reply.ok() && !reply.notFound()) {
            throw new IOException(reply.message());
        }
        return reply.ok() ? reply.as(JsonNode.class) : null;
    }

    private static ObservedTlsObjects.WebhookConfigurationFacts configuration(Configuration which, JsonNode json)
            throws IOException {
        var webhooks = new ArrayList<ObservedTlsObjects.WebhookFacts>();
        for (JsonNode webhook : json.path("webhooks")) {
            JsonNode target = webhook.path("clientConfig");
            webhooks.add(new ObservedTlsObjects.WebhookFacts(
                    webhook.path("name").asText(),
                    host(target),
                    decode(target.path("caBundle").asText())));
        }
        return new ObservedTlsObjects.WebhookConfigurationFacts(
                which.kind().getSimpleName(), which.name(), version(json), webhooks);
    }

    private static WebhookHost host(JsonNode target) throws IOException {
        if (target.hasNonNull("service")) {
            return new WebhookHost(
                    target.at("/service/name").asText() + "."
                            + target.at("/service/namespace").asText() + ".svc",
                    false);
        }
        String name = URI.create(target.path("url").asText()).toURL().getHost();
        try {
            return new WebhookHost(InetAddress.ofLiteral(name).getHostAddress(), true);
        } catch (IllegalArgumentException e) {
            if (!name.matches("[\\w.-]+")) {
                throw new IOException("no certificate can name the webhook's host " + MessageText.quote(name), e);
            }
            return new WebhookHost(name, false);
        }
    }

    Reply write(TlsWrite write) {
        ObjectNode patch = Json.object();
        ObjectNode metadata = patch.putObject("metadata");
        Request request = switch (write) {
            case TlsWrite.UpdateSecret update -> {
                metadata.put("resourceVersion", update.observed().resourceVersion());
                replace(
                        metadata.putObject("annotations"),
                        update.observed().annotations(),
                        update.annotations(),
                        text -> text);
                replace(patch.putObject("data"), update.observed().data(), update.data(), TlsObjectsClient::encode);
                yield Request.mergePatch(secretPath(), patch);
            }
            case TlsWrite.UpdateCaBundle(ObservedTlsObjects.WebhookConfigurationFacts seen, String bundle) -> {
                metadata.put("resourceVersion", seen.resourceVersion());
                ArrayNode webhooks = patch.putArray("webhooks");
                seen.webhooks()
                        .forEach(webhookFacts -> webhooks.addObject()
                                .put("name", webhookFacts.name())
                                .putObject("clientConfig")
                                .put("caBundle", encode(bundle)));
                Class<? extends HasMetadata> kind = CONFIGURATIONS.stream()
                        .<Class<? extends HasMetadata>>map(Configuration::kind)
                        .filter(each -> each.getSimpleName().equals(seen.kind()))
                        .findFirst()
                        .orElseThrow();
                yield Request.strategicPatch(ApiPath.of(kind, null, seen.name()), patch);
            }
        };
        return server.send(request).join();
    }

    private static void replace(
            ObjectNode patch, Map<String, String> before, Map<String, String> after, UnaryOperator<String> encoding) {
        before.keySet().forEach(patch::putNull);
        after.forEach((key, value) -> patch.put(key, encoding.apply(value)));
    }

    private String secretPath() {
        return ApiPath.of(Secret.class, namespace, SECRET);
    }

    private static String version(JsonNode object) {
        return object.at("/metadata/resourceVersion").asText();
    }

    private static Map<String, String> texts(JsonNode map, UnaryOperator<String> decoding) {
        return map.propertyStream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        entry -> decoding.apply(entry.getValue().asText(""))));
    }

    private static String decode(String base64) {
        return new String(Base64.getDecoder().decode(base64), ISO_8859_1);
    }

    private static String encode(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(ISO_8859_1));
    }
}
