/** The Operator SDK's reconciler of JobTemplates. */
@NullMarked
package io.merapi.controller.service.jobtemplate;

import org.jspecify.annotations.NullMarked;
