@NullMarked
package io.merapi.sandbox.demo;

import org.jspecify.annotations.NullMarked;
