@NullMarked
package io.merapi.scheduler.plugins.idlegpu;

import org.jspecify.annotations.NullMarked;
