/** The entry point of the core: the list of webhooks, and the rules that each one runs. Start reading here. */
@NullMarked
package io.merapi.admission.core.webhook;

import org.jspecify.annotations.NullMarked;
