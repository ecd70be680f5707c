/**
 * Gang scheduling under a namespace's ResourceQuotas: all of a gang's minimum gets quota, or none does.
 */
@NullMarked
package io.merapi.scheduler.resourcequota;

import org.jspecify.annotations.NullMarked;
