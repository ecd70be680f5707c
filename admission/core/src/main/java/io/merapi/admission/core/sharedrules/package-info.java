/** Rules for the fields that several kinds have: resource lists, network topology, dependencies and annotations. */
@NullMarked
package io.merapi.admission.core.sharedrules;

import org.jspecify.annotations.NullMarked;
