@NullMarked
package io.merapi.scheduler.plugins.binpack;

import org.jspecify.annotations.NullMarked;
