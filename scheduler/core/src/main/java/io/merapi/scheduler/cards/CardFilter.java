package io.merapi.scheduler.cards;

/** Says which cards of one node a pod may use, whatever is free on them. */
@FunctionalInterface
public interface CardFilter {
    CardFilter ANY = (_, _) -> true;

    /** The arguments are those of a {@link CardBooking.Part}. */
    boolean allows(int resource, int card);

    default CardFilter without(CardBooking taken) {
        return taken.isNone() ? this : (resource, card) -> !taken.uses(resource, card) && allows(resource, card);
    }
}
