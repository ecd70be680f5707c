/**
 * The part of a pod that Merapi reads. The services watch every pod of the cluster as protobuf, and decode only the
 * fields of {@link io.merapi.api.pod.PartialPod}. A field that is not decoded has no accessor, so code that needs it
 * does not compile until the field is added here and to {@code PodDecoder}.
 *
 * <p>As in Go, an absent string, list or map is empty. A fabric8 type appears only where all of its fields are decoded.
 */
@NullMarked
package io.merapi.api.pod;

import org.jspecify.annotations.NullMarked;
