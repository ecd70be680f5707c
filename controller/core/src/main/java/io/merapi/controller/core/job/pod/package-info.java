@NullMarked
package io.merapi.controller.core.job.pod;

import org.jspecify.annotations.NullMarked;
