package io.merapi.cli.apiserver;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.authentication.SelfSubjectReview;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReview;
import io.merapi.api.Json;
import io.merapi.cli.objects.Access;
import java.util.HashMap;
import java.util.Map;

/** Asks the API server who the user is, and what that user may do. Every authenticated user may ask both. */
public final class AccessReviewer {
    private final ResourceClient client;
    private final Map<Access, Boolean> answers = new HashMap<>();

    public AccessReviewer(ResourceClient client) {
        this.client = client;
    }

    public String username() {
        return client.create(SelfSubjectReview.class, "", Json.object(), false).text("/status/userInfo/username");
    }

    /** The wider question comes first, so that a user with wide rights costs one request for any number of objects. */
    public boolean allows(Access access) {
        return review(new Access(access.verb(), access.group(), access.resource(), "", "")) || review(access);
    }

    private boolean review(Access access) {
        return answers.computeIfAbsent(access, _ -> {
            ObjectNode review = Json.object();
            review.withObject("/spec/resourceAttributes")
                    .put("verb", access.verb())
                    .put("group", access.group())
                    .put("resource", access.resource())
                    .put("namespace", access.namespace())
                    .put("name", access.name());
            return client.create(SelfSubjectAccessReview.class, "", review, false)
                    .status()
                    .path("allowed")
                    .asBoolean();
        });
    }
}
