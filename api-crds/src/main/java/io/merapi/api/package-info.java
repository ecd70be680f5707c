/** What every service shares of the wire format: keys, quantities, durations and JSON. */
@NullMarked
package io.merapi.api;

import org.jspecify.annotations.NullMarked;
