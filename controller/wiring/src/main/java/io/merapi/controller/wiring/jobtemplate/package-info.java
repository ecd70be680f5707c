/** Reconciles JobTemplates. */
@NullMarked
package io.merapi.controller.wiring.jobtemplate;

import org.jspecify.annotations.NullMarked;
