/** What all wire types and services share: well-known keys, names, times, durations and bounded parsers. */
@NullMarked
package io.merapi.api;

import org.jspecify.annotations.NullMarked;
