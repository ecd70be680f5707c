package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobVolume;
import java.util.HashMap;
import java.util.List;

/** The claims that all of a job's pods mount. */
final class JobVolumeRules {
    static final FieldPath VOLUMES = FieldPath.SPEC.at("volumes");

    /** The name that the controller gives to a claim it creates, and that an exported job therefore carries. */
    private static final String GENERATED_NAME = ".+-pvc-[0-9a-z]{12}";

    private JobVolumeRules() {}

    static void check(List<JobVolume> volumes, ValidationResult result) {
        var owners = new HashMap<String, FieldPath>();
        for (int i = 0; i < volumes.size(); i++) {
            FieldPath fieldPath = VOLUMES.at(i);
            String path = WireValues.textOr(volumes.get(i).mountPath(), "");
            FieldPath owner = owners.putIfAbsent(path, fieldPath);
            if (path.isEmpty()) {
                result.deny(fieldPath.at("mountPath"), "is required");
            } else if (owner != null) {
                result.deny(
                        fieldPath.at("mountPath"),
                        MessageText.quote(path) + " is already used by " + owner + "; mount paths must differ");
            }
            checkClaim(fieldPath, volumes.get(i), result);
        }
    }

    private static void checkClaim(FieldPath fieldPath, JobVolume volume, ValidationResult result) {
        String name = WireValues.textOr(volume.volumeClaimName(), "");
        if (name.isEmpty()) {
            if (volume.volumeClaim() == null) {
                result.deny(fieldPath, "has neither volumeClaim nor volumeClaimName; give one of the two");
            }
        } else if (!Names.isSubdomain(name)) {
            result.deny(
                    fieldPath.at("volumeClaimName"),
                    MessageText.quote(name)
                            + " must be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end");
        } else if (volume.volumeClaim() != null && name.matches(GENERATED_NAME)) {
            result.warn(
                    fieldPath.at("volumeClaimName"),
                    MessageText.quote(name) + " was made for an earlier job; remove the name to get a new claim");
        } else if (volume.volumeClaim() != null) {
            result.deny(
                    fieldPath,
                    "has both volumeClaim and volumeClaimName " + MessageText.quote(name) + "; give only one");
        }
    }
}
