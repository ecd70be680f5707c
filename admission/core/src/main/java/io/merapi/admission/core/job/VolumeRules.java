package io.merapi.admission.core.job;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Names;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobVolume;
import java.util.HashMap;
import java.util.List;

/** The claims that all of a job's pods mount. */
final class VolumeRules {
    static final Field VOLUMES = Field.SPEC.at("volumes");

    /** The name that the controller gives to a claim it creates, and that an exported job therefore carries. */
    private static final String GENERATED_NAME = ".+-pvc-[0-9a-z]{12}";

    private VolumeRules() {}

    static void check(List<JobVolume> volumes, Findings findings) {
        var owners = new HashMap<String, Field>();
        for (int i = 0; i < volumes.size(); i++) {
            Field field = VOLUMES.at(i);
            String path = Wire.text(volumes.get(i).mountPath(), "");
            Field owner = owners.putIfAbsent(path, field);
            if (path.isEmpty()) {
                findings.refuse(field.at("mountPath"), "is required");
            } else if (owner != null) {
                findings.refuse(
                        field.at("mountPath"),
                        Words.quote(path) + " is already used by " + owner + "; mount paths must differ");
            }
            checkClaim(field, volumes.get(i), findings);
        }
    }

    private static void checkClaim(Field field, JobVolume volume, Findings findings) {
        String name = Wire.text(volume.volumeClaimName(), "");
        if (name.isEmpty()) {
            if (volume.volumeClaim() == null) {
                findings.refuse(field, "has neither volumeClaim nor volumeClaimName; give one of the two");
            }
        } else if (!Names.isSubdomain(name)) {
            findings.refuse(
                    field.at("volumeClaimName"),
                    Words.quote(name)
                            + " must be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end");
        } else if (volume.volumeClaim() != null && name.matches(GENERATED_NAME)) {
            findings.warn(
                    field.at("volumeClaimName"),
                    Words.quote(name) + " was made for an earlier job; remove the name to get a new claim");
        } else if (volume.volumeClaim() != null) {
            findings.refuse(field, "has both volumeClaim and volumeClaimName " + Words.quote(name) + "; give only one");
        }
    }
}
