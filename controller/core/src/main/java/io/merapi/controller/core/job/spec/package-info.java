@NullMarked
package io.merapi.controller.core.job.spec;

import org.jspecify.annotations.NullMarked;
