@NullMarked
package io.merapi.scheduler.gpu;

import org.jspecify.annotations.NullMarked;
