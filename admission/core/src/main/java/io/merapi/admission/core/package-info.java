/** What the rules of all kinds share. */
@NullMarked
package io.merapi.admission.core;

import org.jspecify.annotations.NullMarked;
