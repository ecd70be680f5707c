@NullMarked
package io.merapi.scheduler.plugins.interpodaffinity;

import org.jspecify.annotations.NullMarked;
