package io.merapi.api;

import java.time.Duration;

/** Exponential backoff: the delay doubles from {@code first} up to {@code longest}. */
public record Backoff(Duration first, Duration longest) {
    /** The delay after this many failures in a row, counted from 1. */
    public Duration after(int failures) {
        Duration delay = first.multipliedBy(1L << Math.clamp(failures - 1, 0, 20));
        return delay.compareTo(longest) < 0 ? delay : longest;
    }
}
