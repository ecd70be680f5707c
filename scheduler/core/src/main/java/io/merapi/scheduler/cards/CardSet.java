package io.merapi.scheduler.cards;

import java.util.List;

/**
 * The shared cards that a node offers under one resource, and what is booked on them. It is immutable, and equal to
 * that of another node if the same pods would fit on both. In each method, {@code units} is how much of the resource
 * the pod requests, and is above 0.
 */
public sealed interface CardSet permits ReplicatedCards, VgpuCards {
    /** The position of the resource in the {@link ResourceIndex}. */
    int resource();

    /** How many such pods of one gang fit, going by the cards alone. */
    int copies(long units, CardRequest request);

    /** The ways in which one such pod fits that leave the cards in different states. */
    List<CardBooking> options(long units, CardRequest request, CardFilter filter);

    /** Adds a part of a booking, whether or not it fits. The sign -1 takes it off again. */
    CardSet plus(CardBooking.Part part, int sign);

    /** Whether more is booked on the card than it has. */
    boolean isOverbooked(int card);

    /** What one pod needs of a card, such as "8Gi of memory on one card". */
    String describe(CardRequest request);

    /** The rest of a sentence that starts with "nodes", for a pod that would not fit if the cards were empty. */
    String describeTooSmall(CardRequest request);
}
