package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobVolume;
import java.util.HashMap;
import java.util.List;

/** Validates spec.volumes, the PVCs that all of a job's pods mount. */
final class JobVolumeRules {
    static final FieldPath VOLUMES = FieldPath.SPEC.at("volumes");

    /** The names of the PVCs that the controller creates. An exported job has them in its spec. */
    private static final String GENERATED_NAME = ".+-pvc-[0-9a-z]{12}";

    private JobVolumeRules() {}

    static void check(List<JobVolume> volumes, ValidationResult result) {
        var owners = new HashMap<String, FieldPath>();
        for (int i = 0; i < volumes.size(); i++) {
            FieldPath field = VOLUMES.at(i);
            String path = WireValues.textOr(volumes.get(i).mountPath(), "");
            FieldPath owner = owners.putIfAbsent(path, field);
            if (path.isEmpty()) {
                result.deny(field.at("mountPath"), "is required");
            } else if (owner != null) {
                result.deny(
                        field.at("mountPath"),
                        MessageText.quote(path) + " is already used by " + owner + "; mount paths must differ");
            }
            checkClaim(field, volumes.get(i), result);
        }
    }

    private static void checkClaim(FieldPath field, JobVolume volume, ValidationResult result) {
        String name = WireValues.textOr(volume.volumeClaimName(), "");
        if (name.isEmpty()) {
            if (volume.volumeClaim() == null) {
                result.deny(field, "has neither volumeClaim nor volumeClaimName; give one of the two");
            }
        } else if (!Names.isSubdomain(name)) {
            result.deny(
                    field.at("volumeClaimName"),
                    MessageText.quote(name)
                            + " must be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end");
        } else if (volume.volumeClaim() != null && name.matches(GENERATED_NAME)) {
            result.warn(
                    field.at("volumeClaimName"),
                    MessageText.quote(name) + " was made for an earlier job; remove the name to get a new claim");
        } else if (volume.volumeClaim() != null) {
            result.deny(
                    field, "has both volumeClaim and volumeClaimName " + MessageText.quote(name) + "; give only one");
        }
    }
}
