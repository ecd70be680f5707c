/**
 * What volumes and DRA devices have in common: a pod claims them, they limit which nodes it can use, and they must be
 * written to the API server before the pod is bound.
 */
@NullMarked
package io.merapi.scheduler.prebind;

import org.jspecify.annotations.NullMarked;
