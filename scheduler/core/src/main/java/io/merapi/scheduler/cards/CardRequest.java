package io.merapi.scheduler.cards;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs of shared cards, besides the units of their resource. It has no effect on a node whose cards are
 * not shared.
 *
 * @param budget the bytes that it may use of a card that is offered as replicas, or 0 for an equal part
 * @param sharing whether it may use the same card as another pod of its gang
 * @param vgpu what it asks for under the vGPU contract, or null
 * @param assigned the vGPU cards that a bound pod has been given. Empty for an unbound pod
 */
public record CardRequest(
        long budget, Sharing sharing, @Nullable VgpuRequest vgpu, List<AssignedVgpu> assigned) {
    public static final CardRequest NONE = new CardRequest(0, Sharing.UNSET, null, List.of());

    /** The value of the annotation merapi.io/share-gpu-cards. */
    public enum Sharing {
        UNSET,
        ALLOWED,
        FORBIDDEN;

        public static Sharing of(@Nullable String annotation) {
            return "true".equals(annotation) ? ALLOWED : "false".equals(annotation) ? FORBIDDEN : UNSET;
        }

        public Sharing or(Sharing fallback) {
            return this == UNSET ? fallback : this;
        }
    }

    /** Whether no other pod of its gang may be on a card that it uses. */
    public boolean needsOwnCard() {
        return sharing == Sharing.FORBIDDEN;
    }

    public CardRequest withBudget(long bytes) {
        return bytes == budget ? this : new CardRequest(bytes, sharing, vgpu, assigned);
    }

    public CardRequest withSharing(Sharing other) {
        return other == sharing ? this : new CardRequest(budget, other, vgpu, assigned);
    }

    /** Whether the two would book the same amounts on a card. */
    public boolean asksTheSameAs(CardRequest other) {
        return budget == other.budget && Objects.equals(vgpu, other.vgpu);
    }
}
