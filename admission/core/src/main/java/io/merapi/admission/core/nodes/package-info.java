/** Judges jobs by the nodes and the kinds of GPU that the cluster has. */
@NullMarked
package io.merapi.admission.core.nodes;

import org.jspecify.annotations.NullMarked;
