package io.merapi.admission.core.tls;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.tls.TlsWrite.UpdateCaBundle;
import io.merapi.admission.core.tls.TlsWrite.UpdateSecret;
import io.merapi.api.GoDurations;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Plans the writes that issue, publish and rotate the webhooks' certificate. There is no leader: every replica plans
 * the same writes, and the first to arrive wins.
 *
 * <p>A rotation is three writes to the Secret: add the new CA, switch to the new certificate, drop the old CA. After
 * each one the caBundles are updated to match. A replica plans the second and third only after it has itself seen the
 * objects unchanged for one step, so no two clocks are compared, and a restart only lengthens the wait.
 */
public final class CertificateRotationPlanner {
    public static final String ROTATE = "merapi.io/rotate";
    public static final String ROTATED = "merapi.io/rotated";
    static final String ROTATING = "merapi.io/rotating";

    /** A certificate is replaced this long before it expires. */
    static final Duration RENEW_BEFORE = Duration.ofDays(120);

    /**
     * The wait between the writes of a rotation that is not urgent. It outlasts a stalled watch and a rolling upgrade.
     */
    static final Duration ROUTINE_STEP = Duration.ofMinutes(5);

    static final Duration RESYNC_PERIOD = Duration.ofSeconds(30);

    /**
     * The result of planning.
     *
     * @param serve the certificate that this replica must serve, or null if it has none yet
     * @param trusted whether every caBundle has the CA of that certificate
     * @param problem what blocks progress until an operator acts
     * @param requeueAfter when to plan again if no object changes
     */
    public record RotationPlan(
            @Nullable ServingCertificate serve,
            boolean trusted,
            List<TlsWrite> writes,
            @Nullable String problem,
            Duration requeueAfter) {}

    private record ObservedContent(List<ObservedTlsObjects.WebhookFacts> webhooks, Map<String, String> data) {}

    private final CertificateIssuer issuer;
    private final Duration step;
    private @Nullable ServingCertificate serving;
    private @Nullable ObservedContent lastContent;
    private Duration unchangedSince = Duration.ZERO;

    public CertificateRotationPlanner(CertificateIssuer issuer, Duration step) {
        if (!step.isPositive()) {
            throw new IllegalArgumentException("tls-rotation-step must be above 0, not " + GoDurations.format(step));
        }
        this.issuer = issuer;
        this.step = step;
    }

    /** {@code uptime} must come from a monotonic clock. */
    public RotationPlan plan(ObservedTlsObjects observed, Instant now, Duration uptime) {
        ObservedTlsObjects.SecretFacts secret = observed.secret();
        var content = new ObservedContent(observed.webhooks(), secret == null ? Map.of() : secret.data());
        if (!content.equals(lastContent)) {
            lastContent = content;
            unchangedSince = uptime;
        }
        if (observed.hosts().isEmpty()) {
            return new RotationPlan(
                    serving, false, List.of(), "neither webhook configuration exists, or has a webhook", RESYNC_PERIOD);
        }
        if (secret == null) {
            return new RotationPlan(
                    serving,
                    isServingTrusted(observed, now),
                    addOwnCaToBundles(observed),
                    "the Secret does not exist; create it, with no data",
                    RESYNC_PERIOD);
        }
        TlsSecretData secretData = TlsSecretData.read(secret.data()).orElse(null);
        if (secretData == null) {
            Duration remaining = step.minus(uptime.minus(unchangedSince));
            // Let a replica that already serves a trusted certificate repopulate the Secret first, since that fails no
            // request.
            boolean waitsForOtherReplica = serving == null
                    && remaining.isPositive()
                    && observed.webhooks().stream()
                            .anyMatch(webhook -> !webhook.caBundle().isEmpty());
            return waitsForOtherReplica
                    ? new RotationPlan(null, false, List.of(), null, remaining)
                    : planOf(observed, now, List.of(repopulateSecret(observed, secret, now)));
        }
        if (serving == null || observed.trusts(secretData.current())) {
            serving = secretData.current();
        }
        String bundle = secretData.caBundle();
        List<TlsWrite> repairs = observed.configurations().stream()
                .filter(configuration -> !configuration.hasCaBundle(bundle))
                .<TlsWrite>map(configuration -> new UpdateCaBundle(configuration, bundle))
                .toList();
        return repairs.isEmpty()
                ? advance(observed, secret, secretData, now, uptime.minus(unchangedSince))
                : planOf(observed, now, repairs);
    }

    /** Plans the next write of a rotation. Every caBundle has matched the Secret for {@code unchangedFor}. */
    private RotationPlan advance(
            ObservedTlsObjects observed,
            ObservedTlsObjects.SecretFacts secret,
            TlsSecretData secretData,
            Instant now,
            Duration unchangedFor) {
        var annotations = new TreeMap<>(secret.annotations());
        String requestedRotation = annotations.get(ROTATE);
        boolean isNewRequest = requestedRotation != null
                && !requestedRotation.equals(annotations.getOrDefault(ROTATING, annotations.get(ROTATED)));
        ServingCertificate next = secretData.next();
        if (isNewRequest
                || !requireNonNullElse(next, secretData.current())
                        .isValidFor(observed.hosts(), now.plus(RENEW_BEFORE))) {
            if (isNewRequest) {
                annotations.put(ROTATING, requestedRotation);
            }
            String cause = isNewRequest
                    ? "as " + ROTATE + " asks"
                    : "since the certificate nears its end or lacks a webhook's host";
            TlsSecretData withNext = secretData.withNext(issuer.issue(observed.hosts(), now));
            return planOf(
                    observed,
                    now,
                    List.of(new UpdateSecret(secret, withNext.data(), annotations, "A rotation has begun, " + cause)));
        }
        if (next == null && secretData.trustedCas().size() == 1 && !annotations.containsKey(ROTATING)) {
            return planOf(observed, now, List.of());
        }
        Duration remaining = stepFor(secretData, annotations.containsKey(ROTATING), observed, now)
                .minus(unchangedFor);
        if (remaining.isPositive()) {
            return new RotationPlan(
                    serving,
                    isServingTrusted(observed, now),
                    List.of(),
                    null,
                    Collections.min(List.of(remaining, RESYNC_PERIOD)));
        }
        if (next != null) {
            TlsSecretData promoted = TlsSecretData.of(next, null, secretData.trustedCas());
            return planOf(
                    observed,
                    now,
                    List.of(new UpdateSecret(
                            secret, promoted.data(), annotations, "The new certificate replaces the old")));
        }
        String finishedRotation = annotations.remove(ROTATING);
        if (finishedRotation != null) {
            annotations.put(ROTATED, finishedRotation);
        }
        TlsSecretData withoutOldCa = TlsSecretData.of(secretData.current(), null, List.of());
        return planOf(
                observed,
                now,
                List.of(new UpdateSecret(
                        secret,
                        withoutOldCa.data(),
                        annotations,
                        "The rotation has finished, and the old authority is dropped")));
    }

    private Duration stepFor(
            TlsSecretData secretData, boolean requestedRotation, ObservedTlsObjects observed, Instant now) {
        if (!secretData.current().isValidFor(List.of(), now)) {
            // Requests already fail with an expired certificate, so waiting protects nothing.
            return Duration.ZERO;
        }
        boolean urgent =
                requestedRotation || !secretData.current().isValidFor(observed.hosts(), now.plus(ROUTINE_STEP));
        return urgent ? step : Collections.max(List.of(step, ROUTINE_STEP));
    }

    /**
     * Keeps every CA in the caBundles trusted, because other replicas may be serving under it. A replica that has a
     * certificate writes it back and starts a rotation, so that no request fails.
     */
    private UpdateSecret repopulateSecret(
            ObservedTlsObjects observed, ObservedTlsObjects.SecretFacts secret, Instant now) {
        List<X509Certificate> trusted = observed.configurations().stream()
                .flatMap(ObservedTlsObjects.WebhookConfigurationFacts::trustedCas)
                .toList();
        ServingCertificate issued = issuer.issue(observed.hosts(), now);
        TlsSecretData secretData =
                serving == null ? TlsSecretData.of(issued, null, trusted) : TlsSecretData.of(serving, issued, trusted);
        String logMessage = "The Secret "
                + (secret.data().isEmpty() ? "was empty" : "held no certificate with its key and authority")
                + (serving == null
                        ? ", and has a new certificate"
                        : ", and has ours again until a rotation replaces it");
        return new UpdateSecret(secret, secretData.data(), secret.annotations(), logMessage);
    }

    /**
     * Without a Secret the replicas cannot agree on one bundle. Each only adds its own CA, so none undoes another's
     * write.
     */
    private List<TlsWrite> addOwnCaToBundles(ObservedTlsObjects observed) {
        ServingCertificate own = serving;
        if (own == null) {
            return List.of();
        }
        return observed.configurations().stream()
                .filter(configuration -> !configuration.trusts(own))
                .<TlsWrite>map(configuration -> new UpdateCaBundle(
                        configuration,
                        TlsSecretData.of(own, null, configuration.trustedCas().toList())
                                .caBundle()))
                .toList();
    }

    private RotationPlan planOf(ObservedTlsObjects observed, Instant now, List<TlsWrite> writes) {
        return new RotationPlan(serving, isServingTrusted(observed, now), writes, null, RESYNC_PERIOD);
    }

    private boolean isServingTrusted(ObservedTlsObjects observed, Instant now) {
        return serving != null && observed.trusts(serving) && serving.isValidFor(observed.hosts(), now);
    }
}
