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
 * One replica's part in keeping the certificates. There is no leader: all plan the same steps, and the first write wins.
 *
 * <p>A rotation is three writes to the Secret: a new authority joins the old, its certificate replaces the old, and the old
 * authority goes. After each, the bundles are made to match. The second and third are planned only once this replica has
 * itself seen the objects stand still for a while, so no two clocks are compared, and a restart only lengthens the wait.
 */
public final class CertificateRotationPlanner {
    public static final String ROTATE = "merapi.io/rotate";
    public static final String ROTATED = "merapi.io/rotated";
    static final String ROTATING = "merapi.io/rotating";

    /** How long before its end a certificate is replaced. */
    static final Duration RENEW_BEFORE = Duration.ofDays(120);

    /** The step when nobody is waiting. It outlasts a watch that has gone silent, and a rolling upgrade. */
    static final Duration ROUTINE_STEP = Duration.ofMinutes(5);

    static final Duration RESYNC_PERIOD = Duration.ofSeconds(30);

    /**
     * What to do now.
     *
     * @param serve what this replica is to serve from now on
     * @param trusted whether the API servers have been told to accept that
     * @param problem what stands in the way, and only an operator can remove
     * @param requeueAfter when to plan again if nothing changes
     */
    public record RotationPlan(
            @Nullable ServingCertificate serve,
            boolean trusted,
            List<TlsWrite> writes,
            @Nullable String problem,
            Duration requeueAfter) {}

    private record ObservedContent(List<ObservedTlsObjects.WebhookFacts> webhooks, Map<String, String> data) {}

    private final CertificateIssuer certificateIssuer;
    private final Duration step;
    private @Nullable ServingCertificate serving;
    private @Nullable ObservedContent lastContent;
    private Duration unchangedSince = Duration.ZERO;

    public CertificateRotationPlanner(CertificateIssuer certificateIssuer, Duration step) {
        if (!step.isPositive()) {
            throw new IllegalArgumentException("tls-rotation-step must be above 0, not " + GoDurations.format(step));
        }
        this.certificateIssuer = certificateIssuer;
        this.step = step;
    }

    /** {@code uptime} is from a clock that never jumps. */
    public RotationPlan plan(ObservedTlsObjects observed, Instant now, Duration uptime) {
        ObservedTlsObjects.SecretFacts secretFacts = observed.secret();
        var seen = new ObservedContent(observed.webhooks(), secretFacts == null ? Map.of() : secretFacts.data());
        if (!seen.equals(lastContent)) {
            lastContent = seen;
            unchangedSince = uptime;
        }
        if (observed.hosts().isEmpty()) {
            return new RotationPlan(
                    serving, false, List.of(), "neither webhook configuration exists, or has a webhook", RESYNC_PERIOD);
        }
        if (secretFacts == null) {
            return new RotationPlan(
                    serving,
                    isServingTrusted(observed, now),
                    addOwnCaToBundles(observed),
                    "the Secret does not exist; create it, with no data",
                    RESYNC_PERIOD);
        }
        TlsSecretData secretData = TlsSecretData.read(secretFacts.data()).orElse(null);
        if (secretData == null) {
            Duration left = step.minus(uptime.minus(unchangedSince));
            // A replica that serves what the bundles trust gets the first chance, since its refill fails no request.
            boolean defers = serving == null
                    && left.isPositive()
                    && observed.webhooks().stream()
                            .anyMatch(webhookFacts -> !webhookFacts.caBundle().isEmpty());
            return defers
                    ? new RotationPlan(null, false, List.of(), null, left)
                    : planOf(observed, now, List.of(repopulateSecret(observed, secretFacts, now)));
        }
        if (serving == null || observed.trusts(secretData.current())) {
            serving = secretData.current();
        }
        String bundle = secretData.caBundle();
        List<TlsWrite> repairs = observed.configurations().stream()
                .filter(webhookConfigurationFacts -> !webhookConfigurationFacts.hasCaBundle(bundle))
                .<TlsWrite>map(webhookConfigurationFacts -> new UpdateCaBundle(webhookConfigurationFacts, bundle))
                .toList();
        return repairs.isEmpty()
                ? advance(observed, secretFacts, secretData, now, uptime.minus(unchangedSince))
                : planOf(observed, now, repairs);
    }

    /** Every bundle matches the keyring, and has for {@code still}. */
    private RotationPlan advance(
            ObservedTlsObjects observed,
            ObservedTlsObjects.SecretFacts secretFacts,
            TlsSecretData secretData,
            Instant now,
            Duration still) {
        var annotations = new TreeMap<>(secretFacts.annotations());
        String asked = annotations.get(ROTATE);
        boolean newlyAsked =
                asked != null && !asked.equals(annotations.getOrDefault(ROTATING, annotations.get(ROTATED)));
        ServingCertificate next = secretData.next();
        if (newlyAsked
                || !requireNonNullElse(next, secretData.current())
                        .isValidFor(observed.hosts(), now.plus(RENEW_BEFORE))) {
            if (newlyAsked) {
                annotations.put(ROTATING, asked);
            }
            String cause = newlyAsked
                    ? "as " + ROTATE + " asks"
                    : "since the certificate nears its end or lacks a webhook's host";
            TlsSecretData begun = secretData.withNext(certificateIssuer.issue(observed.hosts(), now));
            return planOf(
                    observed,
                    now,
                    List.of(new UpdateSecret(
                            secretFacts, begun.data(), annotations, "A rotation has begun, " + cause)));
        }
        if (next == null && secretData.trustedCas().size() == 1 && !annotations.containsKey(ROTATING)) {
            return planOf(observed, now, List.of());
        }
        Duration left = stepFor(secretData, annotations.containsKey(ROTATING), observed, now)
                .minus(still);
        if (left.isPositive()) {
            return new RotationPlan(
                    serving,
                    isServingTrusted(observed, now),
                    List.of(),
                    null,
                    Collections.min(List.of(left, RESYNC_PERIOD)));
        }
        if (next != null) {
            TlsSecretData promoted = TlsSecretData.of(next, null, secretData.trustedCas());
            return planOf(
                    observed,
                    now,
                    List.of(new UpdateSecret(
                            secretFacts, promoted.data(), annotations, "The new certificate replaces the old")));
        }
        String answered = annotations.remove(ROTATING);
        if (answered != null) {
            annotations.put(ROTATED, answered);
        }
        TlsSecretData alone = TlsSecretData.of(secretData.current(), null, List.of());
        return planOf(
                observed,
                now,
                List.of(new UpdateSecret(
                        secretFacts,
                        alone.data(),
                        annotations,
                        "The rotation has finished, and the old authority is dropped")));
    }

    private Duration stepFor(TlsSecretData secretData, boolean asked, ObservedTlsObjects observed, Instant now) {
        if (!secretData.current().isValidFor(List.of(), now)) {
            // An expired certificate leaves nothing to protect.
            return Duration.ZERO;
        }
        boolean urgent = asked || !secretData.current().isValidFor(observed.hosts(), now.plus(ROUTINE_STEP));
        return urgent ? step : Collections.max(List.of(step, ROUTINE_STEP));
    }

    /**
     * Whatever the bundles trust stays trusted for now, as other replicas may be serving it. A replica that has a
     * certificate puts it back and rotates away from it, which fails no request.
     */
    private UpdateSecret repopulateSecret(
            ObservedTlsObjects observed, ObservedTlsObjects.SecretFacts secretFacts, Instant now) {
        List<X509Certificate> trusted = observed.configurations().stream()
                .flatMap(ObservedTlsObjects.WebhookConfigurationFacts::trustedCas)
                .toList();
        ServingCertificate fresh = certificateIssuer.issue(observed.hosts(), now);
        TlsSecretData secretData =
                serving == null ? TlsSecretData.of(fresh, null, trusted) : TlsSecretData.of(serving, fresh, trusted);
        String logMessage = "The Secret "
                + (secretFacts.data().isEmpty() ? "was empty" : "held no certificate with its key and authority")
                + (serving == null
                        ? ", and has a new certificate"
                        : ", and has ours again until a rotation replaces it");
        return new UpdateSecret(secretFacts, secretData.data(), secretFacts.annotations(), logMessage);
    }

    /** With no Secret to agree on, replicas only add to the bundles, so that they cannot undo each other. */
    private List<TlsWrite> addOwnCaToBundles(ObservedTlsObjects observed) {
        ServingCertificate own = serving;
        if (own == null) {
            return List.of();
        }
        return observed.configurations().stream()
                .filter(webhookConfigurationFacts -> !webhookConfigurationFacts.trusts(own))
                .<TlsWrite>map(webhookConfigurationFacts -> new UpdateCaBundle(
                        webhookConfigurationFacts,
                        TlsSecretData.of(
                                        own,
                                        null,
                                        webhookConfigurationFacts.trustedCas().toList())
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
