@NullMarked
package io.merapi.sandbox.config;

import org.jspecify.annotations.NullMarked;
