/** Reads, validates and writes YAML and JSON files of Kubernetes objects, including saved snapshots. */
@NullMarked
package io.merapi.cli.manifests;

import org.jspecify.annotations.NullMarked;
