@NullMarked
package io.merapi.scheduler.resourcequota;

import org.jspecify.annotations.NullMarked;
