/**
 * Users' files as text. {@link Manifests} reads their objects and {@link Schema} judges those. {@link SnapshotFile} is the format of a
 * saved snapshot, and {@link Redaction} decides what one may hold.
 */
@NullMarked
package io.merapi.cli.manifests;

import org.jspecify.annotations.NullMarked;
