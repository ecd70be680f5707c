@NullMarked
package io.merapi.api.resources;

import org.jspecify.annotations.NullMarked;
