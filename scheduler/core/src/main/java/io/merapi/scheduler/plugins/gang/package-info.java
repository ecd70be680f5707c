/** The {@code gang} plugin: a gang's minimum starts together or not at all. */
@NullMarked
package io.merapi.scheduler.plugins.gang;

import org.jspecify.annotations.NullMarked;
