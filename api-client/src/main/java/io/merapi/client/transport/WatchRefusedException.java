package io.merapi.client.transport;

import java.io.IOException;

/** The API server refused a list or a watch, or ended a watch with an ERROR event. */
public final class WatchRefusedException extends IOException {
    private final int code;

    public WatchRefusedException(int code, String message) {
        super(message);
        this.code = code;
    }

    /**
     * Whether the watch must list again. 410 says that its resourceVersion is too old, and 504 that it is ahead of the
     * server's, as after a restore from backup.
     */
    public boolean isExpired() {
        return code == 410 || code == 504;
    }

    public boolean isNotServed() {
        return code == 404;
    }
}
