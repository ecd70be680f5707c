/** The CRD manifests, which the build generates from the wire types. */
@NullMarked
package io.merapi.api.crd;

import org.jspecify.annotations.NullMarked;
