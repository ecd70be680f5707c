/** Plans the status of a JobTemplate. */
@NullMarked
package io.merapi.controller.core.jobtemplate;

import org.jspecify.annotations.NullMarked;
