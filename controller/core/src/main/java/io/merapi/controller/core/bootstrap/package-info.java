/** The queues and kinds of GPU that the chart hands to the controller. */
@NullMarked
package io.merapi.controller.core.bootstrap;

import org.jspecify.annotations.NullMarked;
