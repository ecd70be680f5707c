/**
 * Reads the protobuf that the API server sends, without generated classes: pods, and the few fields that a reply needs.
 */
@NullMarked
package io.merapi.client.protobuf;

import org.jspecify.annotations.NullMarked;
