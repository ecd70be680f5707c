/** The HTTPS endpoint of the webhooks, with its memory limits and its warm-up. */
@NullMarked
package io.merapi.admission.service.http;

import org.jspecify.annotations.NullMarked;
