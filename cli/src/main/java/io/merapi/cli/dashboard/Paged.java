package io.merapi.cli.dashboard;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One page of a list that is too long to send whole.
 *
 * @param page counted from 1
 * @param total how many items all pages have
 */
public record Paged<T>(List<T> items, int page, int pages, int total) {
    /** A number past the end gives the last page, since a list can shrink while it is shown. Any other text gives the first. */
    static <T> Paged<T> of(List<T> all, int size, @Nullable String number) {
        int pages = Math.max(1, Math.ceilDiv(all.size(), size));
        int page = number != null && number.matches("\\d{1,9}") ? Math.clamp(Integer.parseInt(number), 1, pages) : 1;
        return new Paged<>(all.subList((page - 1) * size, Math.min(all.size(), page * size)), page, pages, all.size());
    }

    <U> Paged<U> map(Function<T, U> mapper) {
        return new Paged<>(items.stream().map(mapper).toList(), page, pages, total);
    }
}
