/** The settings that the admission rules depend on. */
@NullMarked
package io.merapi.admission.core.config;

import org.jspecify.annotations.NullMarked;
