/** Jobs that run in order: flow.volcano.sh/v1alpha1. */
@NullMarked
package io.merapi.api.flow;

import org.jspecify.annotations.NullMarked;
