package io.merapi.scheduler.queueing;

import java.util.Comparator;
import java.util.Iterator;
import java.util.PriorityQueue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Merges sorted sequences lazily, so that reading the first few elements costs little. */
final class SortedMerge<T> implements Iterator<T> {
    private record Head<T>(T element, Iterator<T> rest) {}

    private final Comparator<? super T> order;
    private final Iterator<? extends Iterable<T>> unopened;
    private final PriorityQueue<Head<T>> heads;
    private @Nullable Head<T> nextToOpen;

    private SortedMerge(Iterator<? extends Iterable<T>> sequences, Comparator<? super T> order) {
        this.order = order;
        this.unopened = sequences;
        this.heads = new PriorityQueue<>(Comparator.comparing(Head::element, order));
        this.nextToOpen = open();
    }

    /** No sequence may be empty, and they must come in the order of their first elements. */
    static <T> Stream<T> of(Iterable<? extends Iterable<T>> sequences, Comparator<? super T> order) {
        return StreamSupport.stream(
                Spliterators.spliteratorUnknownSize(
                        new SortedMerge<>(sequences.iterator(), order), Spliterator.ORDERED),
                false);
    }

    @Override
    public boolean hasNext() {
        return nextToOpen != null || !heads.isEmpty();
    }

    @Override
    public T next() {
        Head<T> head = nextToOpen;
        if (head != null
                && (heads.isEmpty()
                        || order.compare(head.element(), heads.element().element()) < 0)) {
            nextToOpen = open();
        } else {
            head = heads.remove();
        }
        if (head.rest().hasNext()) {
            heads.add(new Head<>(head.rest().next(), head.rest()));
        }
        return head.element();
    }

    private @Nullable Head<T> open() {
        if (!unopened.hasNext()) {
            return null;
        }
        Iterator<T> sequence = unopened.next().iterator();
        return new Head<>(sequence.next(), sequence);
    }
}
