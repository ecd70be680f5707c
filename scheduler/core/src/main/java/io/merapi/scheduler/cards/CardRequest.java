package io.merapi.scheduler.cards;

import io.merapi.api.Keys;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs of shared cards, besides the units of their resource. It has no effect on a node whose cards are
 * not shared.
 *
 * @param budget the bytes that it may use of a card that is offered as replicas, or 0 for an equal part
 * @param sharing whether it may use the same card as another pod of its gang
 * @param vgpu the request of each container that asks for vGPU cards. Only a bound pod can have several
 * @param exclusiveRules the positions of the deviceshare.GPUExclusiveRules that a vGPU pod matches
 * @param assigned the vGPU cards that a bound pod's annotation names
 */
public record CardRequest(
        long budget, Sharing sharing, List<VgpuRequest> vgpu, List<Integer> exclusiveRules, VgpuLedger assigned) {
    public static final CardRequest NONE = new CardRequest(0, Sharing.UNSET, List.of(), List.of(), VgpuLedger.NONE);

    /** The value of the annotation merapi.io/share-gpu-cards. */
    public enum Sharing {
        UNSET,
        ALLOWED,
        FORBIDDEN,
        /** A vGPU pod has the podgroup-policy "spread", which no other annotation overrides. */
        SPREAD_BY_POLICY;

        public static Sharing of(@Nullable String annotation) {
            return "true".equals(annotation) ? ALLOWED : "false".equals(annotation) ? FORBIDDEN : UNSET;
        }

        public Sharing or(Sharing fallback) {
            return this == UNSET ? fallback : this;
        }
    }

    /** Whether no other pod of its gang may be on a card that it uses. */
    public boolean needsOwnCard() {
        return sharing == Sharing.FORBIDDEN || sharing == Sharing.SPREAD_BY_POLICY;
    }

    /** For a message about a pod that needs its own card: the annotation to change. */
    public String ownCardHint() {
        return sharing == Sharing.SPREAD_BY_POLICY
                ? "(by its " + VgpuKeys.POD_GROUP_POLICY + ")"
                : "(" + Keys.SHARE_GPU_CARDS + " allows that)";
    }

    /** Whether it accepts only the vGPU cards with certain UUIDs, so that equal nodes differ for it. */
    public boolean limitsUuids() {
        return !vgpu.isEmpty() && vgpu.getFirst().filter().limitsUuids();
    }

    public CardRequest withVgpus(List<VgpuRequest> containers, List<Integer> rules, VgpuLedger ledger) {
        return new CardRequest(budget, sharing, containers, rules, ledger);
    }

    public CardRequest withBudget(long bytes) {
        return bytes == budget ? this : new CardRequest(bytes, sharing, vgpu, exclusiveRules, assigned);
    }

    public CardRequest withSharing(Sharing other) {
        return other == sharing ? this : new CardRequest(budget, other, vgpu, exclusiveRules, assigned);
    }

    /** Whether the two would book the same amounts, on cards that the same vGPU rules allow. */
    public boolean asksTheSameAs(CardRequest other) {
        return budget == other.budget
                && vgpu.equals(other.vgpu)
                && exclusiveRules.equals(other.exclusiveRules)
                && (sharing == Sharing.SPREAD_BY_POLICY) == (other.sharing == Sharing.SPREAD_BY_POLICY);
    }
}
