@NullMarked
package io.merapi.controller.core.job.policy;

import org.jspecify.annotations.NullMarked;
