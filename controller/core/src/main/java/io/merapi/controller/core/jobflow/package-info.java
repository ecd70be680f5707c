/** Plans a JobFlow. */
@NullMarked
package io.merapi.controller.core.jobflow;

import org.jspecify.annotations.NullMarked;
