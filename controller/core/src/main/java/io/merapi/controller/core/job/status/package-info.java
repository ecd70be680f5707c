@NullMarked
package io.merapi.controller.core.job.status;

import org.jspecify.annotations.NullMarked;
