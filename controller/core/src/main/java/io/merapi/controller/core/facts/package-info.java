/** Small immutable summaries of the Kubernetes objects that several planners read. */
@NullMarked
package io.merapi.controller.core.facts;

import org.jspecify.annotations.NullMarked;
