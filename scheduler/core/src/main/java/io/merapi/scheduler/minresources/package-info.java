@NullMarked
package io.merapi.scheduler.minresources;

import org.jspecify.annotations.NullMarked;
